// Opens the demo that real perf recorded on an emulated arm64 machine, and finds its hot line and its lock.

import { expect } from "@playwright/test";
import { openDemo, openTab, rowsOf, test } from "./page.ts";

test("the recorded demo says how it was made, and shows its hot line and its lock @quick", async ({
  page,
}) => {
  await expect(page.getByRole("link", { name: /Samples demo/ })).toContainText(
    "real perf on an emulated arm64 machine",
  );
  await openDemo(page, /Samples demo/);
  await expect(page.getByRole("banner")).toContainText("Emulated");
  await expect(page.getByRole("banner")).not.toContainText("Simulated");

  await openTab(page, "Functions");
  await expect.poll(async () => (await rowsOf(page, "Functions"))[0].Function).toBe("is_stored");
  await page.getByRole("link", { name: "is_stored", exact: true }).click();
  await expect(page.getByRole("region", { name: "Source" })).toContainText(
    "store.fingerprints[i] != fingerprint",
  );
  await expect(page.getByRole("table", { name: "Disassembly" })).toContainText("ldr");

  // The threads wait below the program's lock, in a function of the kernel that kallsyms names.
  await page.goto(new URL("#demo=samples&tab=functions&sampled=off-cpu", page.url()).href);
  for (const name of ["__schedule", "lock_acquire"]) {
    await page.getByRole("searchbox").fill(name);
    await expect(page.getByRole("link", { name, exact: true })).toBeVisible();
  }

  await openTab(page, "Compare");
  await expect(page.getByText("Choose the second capture")).toBeVisible();
  await expect(page.getByRole("link", { name: "Compare with a later run" })).toBeHidden();
});
