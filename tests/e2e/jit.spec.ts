// Tests in the browser that a JIT compiler's dump names the samples of a capture that is already open. Both
// files are simulated.

import { expect } from "@playwright/test";
import { JitDumpWriter } from "../../tools/simulator/perf/jit-dump.ts";
import { PID, perfSampleFile } from "../web/support/perf-samples.ts";
import { drop, saveFile, test } from "./page.ts";

test("a jit-PID.dump that is dropped later names the JIT code", async ({ page }) => {
  const name = `jit-${PID}.dump`;
  const address = 0xffff8a000000;
  const map = (file, origin) =>
    file
      .mmap(origin, { path: `/app/${name}`, start: 0xffff90000000, length: 0x1000 })
      .mmap(origin, { path: "//anon", start: address, length: 0x1000 });
  const functions = page.getByRole("table", { name: "Hottest functions" });
  await drop(page, saveFile("perf.data", perfSampleFile(map, [address]).toBuffer()));
  await expect(functions).toContainText("[//anon]");

  const dump = new JitDumpWriter(PID).load({ time: 0, name: "JS:*render", address, code: Buffer.alloc(16) });
  await drop(page, saveFile(name, dump.toBuffer()));
  await expect(functions).toContainText("JS:*render");
});
