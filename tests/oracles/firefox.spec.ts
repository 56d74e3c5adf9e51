// Checks opening, sharing and offline use in Firefox. It uses Puppeteer, because Playwright can drive only
// its own build of Firefox.

import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "@playwright/test";
import puppeteer from "puppeteer-core";
import { which } from "../../scripts/setup/shell.js";
import { buildEtmCase, totalInstructions, SYMFS } from "../../tools/simulator/cases.ts";
import { saveFile, withCommas } from "../e2e/page.ts";
import { serveFolder, SITE } from "../web/support/static-server.ts";

const { bytes, threadSlices } = buildEtmCase("ete-orders");
const TOTAL = `${withCommas(totalInstructions(threadSlices))} instructions`;

const sees = (page, text) =>
  expect.poll(() => page.evaluate(() => document.body?.innerText).catch(() => "")).toContain(text);
const click = (page, kind, text) => page.locator(`${kind}::-p-text(${text})`).click();

async function walkThrough(page) {
  await sees(page, TOTAL);
  await click(page, "button", "Overview");
  await sees(page, "one call of handle_request");
  await page.locator("a.insight").click();
  await sees(page, "to blame");
  await click(page, "a", "Step through it");
  await sees(page, "stp x29, x30");
}

test("a capture is opened, shared in each form, and opened again offline", async () => {
  test.setTimeout(300_000);
  const downloads = test.info().outputPath("downloads");
  mkdirSync(downloads);
  const site = await serveFolder(SITE, { prefix: "/tools/" });
  const files = await serveFolder(downloads, { headers: { "Access-Control-Allow-Origin": "*" } });
  const extraPrefsFirefox = { "browser.download.folderList": 2, "browser.download.dir": downloads };
  const launch = () =>
    puppeteer.launch({
      browser: "firefox",
      executablePath: which("firefox-esr"),
      extraPrefsFirefox,
      defaultViewport: { width: 1280, height: 800 },
    });
  const author = await launch();
  const colleague = await launch();
  try {
    const page = await author.newPage();
    await page.goto(site.url);
    await (
      await page.waitForSelector("input[type=file]")
    ).uploadFile(saveFile("perf.data", bytes), join(SYMFS, "usr/bin/orders"));
    await walkThrough(page);
    await click(page, "button", "Share");
    await sees(page, "needs no capture");
    const [view, snapshot] = await page.$$eval("dialog input[readonly]", (fields) =>
      fields.map(({ value }) => value),
    );
    for (const [button, name] of [
      ["Download bundle", "perf.data.sightline"],
      ["Download HTML", "perf.data.html"],
    ]) {
      await click(page, "button", button);
      await expect
        .poll(() => existsSync(join(downloads, name)) && statSync(join(downloads, name)).size)
        .toBeGreaterThan(bytes.length);
    }

    for (const url of [
      `${site.url}#url=${files.url}perf.data.sightline`,
      pathToFileURL(join(downloads, "perf.data.html")).href,
    ]) {
      const other = await colleague.newPage();
      await other.goto(url);
      await walkThrough(other);
    }
    const other = await colleague.newPage();
    await other.goto(snapshot);
    await sees(other, "Executed instructions");

    await page.waitForFunction(() => navigator.serviceWorker.controller);
    site.stop();
    const offline = await author.newPage();
    await offline.goto(view);
    await walkThrough(offline);
  } finally {
    await Promise.all([author.close(), colleague.close()]);
    site.stop();
    files.stop();
  }
});
