import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { test as base, expect } from "@playwright/test";
import { functionCounts, totalInstructions } from "../../tools/simulator/cases.ts";
import { startServer } from "../web/support/server.ts";

/** `page` is at the built site. A test fails if the page logs an error or asks another server for anything. */
export const test = base.extend({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern
    async ({}, use) => {
      const { url, stop } = await startServer();
      await use(url);
      stop();
    },
    { scope: "worker" },
  ],
  page: async ({ page, site }, use) => {
    const faults = faultsOf(page);
    await page.goto(site);
    await use(page);
    expect(faults).toEqual([]);
  },
  /** A page in a browser profile that has seen nothing yet. */
  colleague: async ({ browser }, use) => {
    const context = await browser.newContext();
    const page = await context.newPage();
    const faults = faultsOf(page);
    await use(page);
    await context.close();
    expect(faults).toEqual([]);
  },
});

/** A request that fails is the page's to report, and is no fault. */
function faultsOf(page) {
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`));
  page.on("console", (message) => {
    if (message.type() === "error" && !/^Failed to load resource|blocked by CORS/.test(message.text()))
      faults.push(message.text());
  });
  page.on(
    "request",
    (request) =>
      /^(blob:|data:|file:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || faults.push(request.url()),
  );
  return faults;
}

export function saved(name, bytes) {
  const path = test.info().outputPath(name);
  writeFileSync(path, bytes);
  return path;
}

/** A real drag of files and folders from the desktop. */
export async function drop(page, ...files) {
  const devtools = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await devtools.send("Input.dispatchDragEvent", {
      type,
      x: 400,
      y: 400,
      data: { items: [], files: files.map((path) => resolve(path)), dragOperationsMask: 1 },
    });
  }
}

export const openTab = (page, name) => page.getByRole("tab", { name, exact: true }).click();
export const spelled = (count) => count.toLocaleString("en-US");
export const selectionCount = (page) => page.getByRole("group", { name: "Filters" }).getByRole("status");

export function rowsOf(page, name) {
  return page.getByRole("table", { name, exact: true }).evaluate((table) => {
    const [header, ...rows] = [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent));
    return rows.map((cells) => Object.fromEntries(header.map((title, n) => [title, cells[n]])));
  });
}

export async function dragOnTimeline(page, from, until) {
  const [timeline, before] = [page.getByRole("application", { name: "Timeline" }), page.url()];
  await timeline.hover();
  const { x, y, width } = await timeline.boundingBox();
  await page.mouse.move(x + from * width, y + 5);
  await page.mouse.down();
  await page.mouse.move(x + until * width, y + 5, { steps: 3 });
  await page.mouse.up();
  if (from !== until) await expect(page).not.toHaveURL(before);
}

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

export async function accessibilityFaults(page) {
  await page.evaluate(AXE);
  const { violations } = await page.evaluate(() => globalThis.axe.run());
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
}

export async function openDemo(page, name) {
  await page.getByRole("link", { name }).click();
  await expect(page.getByRole("link", { name: "No problems" })).toBeVisible();
}

/** Returns the dialog. */
export async function openShare(page) {
  await page.getByRole("button", { name: "Share", exact: true }).first().click();
  return page.getByRole("dialog", { name: "Share" });
}

export async function linkIn(dialog, name) {
  const field = dialog.getByRole("textbox", { name });
  await expect(field).not.toHaveValue("");
  return field.inputValue();
}

export async function downloaded(page, button) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: button }).click(),
  ]);
  const path = test.info().outputPath(download.suggestedFilename());
  await download.saveAs(path);
  return path;
}

/** The Functions tab has what the emulator ran. */
export async function expectCounts(page, threadSlices) {
  await expect(selectionCount(page)).toHaveText(`${spelled(totalInstructions(threadSlices))} instructions`);
  await openTab(page, "Functions");
  const shown = new Map();
  for (const { Function: name, "Self instructions": count } of await rowsOf(page, "Functions"))
    shown.set(name, (shown.get(name) ?? 0) + Number(count.replaceAll(",", "")));
  expect(shown).toEqual(functionCounts(threadSlices));
}
