import { truncateSync } from "node:fs";
import { expect } from "@playwright/test";
import { writeSpeBenchmark } from "../simulate/benchmarks.ts";
import { SYMFS } from "../simulate/cases.ts";
import { drop, openTab, rowsOf, selectionCount, spelled, test } from "./page.ts";

test("a large file shows its start while it is indexed, and then all of it", async ({ page }) => {
  const path = test.info().outputPath("perf.data");
  const { samples } = writeSpeBenchmark(24, path);
  // A hole behind the capture, which costs nothing.
  truncateSync(path, 5e9);
  await page.evaluate(() => {
    new MutationObserver(() => {
      const job = document.querySelector("header [role=progressbar]")?.getAttribute("aria-label");
      if (document.querySelector("[aria-label=Filters] [role=status]")) globalThis.firstShownWhile ??= job;
    }).observe(document, { subtree: true, childList: true });
  });
  await drop(page, path, SYMFS);
  await expect(selectionCount(page)).toHaveText(`${spelled(samples)} samples`);
  expect(await page.evaluate(() => globalThis.firstShownWhile)).toBe("Reading");
  await expect(page.getByRole("table", { name: "CPUs" })).toHaveAttribute("aria-rowcount", "7");
  await openTab(page, "Functions");
  expect((await rowsOf(page, "Functions")).length).toBeGreaterThan(10);
});
