// The part of the benchmark that uses the page in Chromium as a person would, and times each step by the
// page's own clock.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { drop } from "../e2e/page.ts";
import { startServer } from "../web/support/server.ts";
import { SITE } from "../web/support/static-server.ts";
import { launchChromium } from "./chromium.ts";

/**
 * Runs in the page. It notes when, after the user's last action, the count first changes and each job ends.
 */
const WATCH = `
  const times = (window.times = { longest: 0 });
  const count = () => document.querySelector("[aria-label=Filters] [role=status] strong")?.textContent;
  const job = () => document.querySelector("header [role=progressbar]");
  let before;
  for (const type of ["drop", "pointerup", "hashchange"])
    addEventListener(type, () => {
      before = count();
      Object.assign(times, { start: performance.now(), first: 0, counted: 0, idle: 0 });
    }, true);
  new MutationObserver(() => {
    const now = performance.now() - times.start;
    if (count() && count() !== before) times.first ||= now;
    const isCounting = document.querySelector("[aria-label=Filters] [aria-busy=true]");
    times.counted = isCounting || !times.first ? 0 : times.counted || now;
    times.idle = job() ? 0 : times.idle || now;
  }).observe(document, { subtree: true, childList: true, characterData: true, attributeFilter: ["aria-busy"] });
  new PerformanceObserver((list) => {
    if (times.start) for (const { duration } of list.getEntries()) times.longest = Math.max(times.longest, duration);
  }).observe({ type: "longtask" });`;

const ZOOMS = 24;

const gzippedKilobytes = (paths) =>
  Math.round(
    [...paths].reduce((sum, path) => sum + gzipSync(readFileSync(join(SITE, path)), { level: 9 }).length, 0) /
      1000,
  );

async function drag(page, from, until) {
  const { x, y, width } = await page.evaluate(() =>
    document.querySelector("[aria-label=Timeline]").getBoundingClientRect().toJSON(),
  );
  await page.mouse.move(x + from * width, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + until * width, y + 5, { steps: 3 });
  await page.mouse.up();
}

/** Opens a capture, selects, filters and visits `tabs`. Times are in milliseconds. */
export async function explore(files, { filters = [], tabs = [], screenshots = "" } = {}) {
  const server = await startServer();
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width: 1600, height: 1000 }, serviceWorkers: "block" });
    page.setDefaultTimeout(1_800_000);
    const fetched = new Set();
    page.context().on("request", (request) => {
      if (/\.(js|wasm)$/.test(request.url())) fetched.add(new URL(request.url()).pathname);
    });
    await page.addInitScript(WATCH);
    await page.goto(server.url);
    await page.getByText("Drop a perf.data here").waitFor();
    const kilobytes = { landing: gzippedKilobytes(fetched) };
    const when = async (name) => {
      await page.waitForFunction((key) => globalThis.times[key] > 0, name, { polling: 100 });
      return Math.round(await page.evaluate((key) => globalThis.times[key], name));
    };
    const settled = async () => {
      do await page.waitForTimeout(400);
      while (await page.locator("header [role=progressbar]").count());
      return when("idle");
    };
    const longestTasks = {};
    const endPhase = async (name) => {
      longestTasks[name] = Math.round(await page.evaluate(() => globalThis.times.longest));
      await page.evaluate(() => (globalThis.times.longest = 0));
    };
    const outcome = async () => ({ first: await when("first"), complete: await when("counted") });

    await drop(page, ...files);
    await when("first");
    kilobytes.result = gzippedKilobytes([...fetched].filter((path) => !path.includes("inspector")));
    const opening = { ...(await outcome()), insights: await settled() };
    await endPhase("loading");

    const selections = [];
    for (const [from, until] of [
      [0.1, 0.6],
      [0.42, 0.44],
      [0.2, 0.95],
    ]) {
      await drag(page, from, until);
      selections.push(await outcome());
    }
    const filtered = [];
    for (const filter of filters) {
      await page.evaluate(
        (text) => (location.hash = location.hash.replace(/(capture=\w+).*/, `$1&${text}`)),
        filter,
      );
      await page.waitForTimeout(50);
      filtered.push(await outcome());
    }
    await endPhase("selecting");

    const visits = {};
    await page.evaluate(() => (location.hash = location.hash.replace(/(capture=\w+).*/, "$1")));
    for (const tab of tabs) {
      // Finding things by role would be a long task of the test's own.
      await page.locator(`[role=tab]:text-is("${tab}")`).click();
      visits[tab] = await settled();
      if (await page.locator("[role=alert]").count()) {
        throw new Error(await page.locator("[role=alert]").textContent());
      }
      for (let zoom = 0; tab === "Calls" && zoom < ZOOMS; zoom++) {
        await page.locator("[aria-label='Flame chart']").press("w");
        await page.waitForTimeout(150);
      }
      await endPhase(tab);
      if (screenshots) await page.screenshot({ path: join(screenshots, `${tab}.png`) });
    }
    return { kilobytes, opening, selections, filtered, longestTasks, visits };
  } finally {
    await browser.close();
    server.stop();
  }
}
