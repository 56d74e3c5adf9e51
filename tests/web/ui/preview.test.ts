// Checks which files the page previews while it indexes them, and that a preview reads only their start.

import { truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { makePreview } from "../../../web/ui/service/preview.ts";
import { fileOrFolderAt, platform } from "../support/engine.ts";
import { save } from "../support/files.ts";
import { Events, SampleFile } from "../support/sample-file.ts";

/** Each sample has about a kilobyte. */
function samples(count, options) {
  const file = new SampleFile([{ ...Events.cycles, fields: ["chain"] }]);
  file.sample({ ip: 0x1000, callers: Array(120).fill(0x2000) });
  file.records = file.records.concat(Array(count - 1).fill(file.records.at(-1)));
  return save(file.toBuffer(options));
}

const previewOf = (path) =>
  makePreview(Promise.resolve(platform), fileOrFolderAt(path), [], new AbortController().signal);

test("a small file has no preview", async () => {
  expect(await previewOf(samples(1000))).toBeUndefined();
});

test.each([false, true])("a preview has the first samples alone (compressed: %s)", async (isCompressed) => {
  const path = samples(50_000, { isCompressed });
  // The samples compress to almost nothing, so zeros make up the size of the file.
  truncateSync(path, 50e6);
  const { info } = await previewOf(path);
  expect(info.traceBytes).toBe(0);
  expect(info.sampled[0].samples).toBeGreaterThan(5000);
  expect(info.sampled[0].samples).toBeLessThan(20_000);
});
