// Checks with `unzip` that a bundle (a zip of a capture and its binaries) is valid beyond 4 GiB, where it
// needs Zip64.

import { execFileSync } from "node:child_process";
import { statSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildEtmCase, functionCounts, SYMFS } from "../../tools/simulator/cases.ts";
import { parseTsv, sightline } from "../web/support/cli.ts";
import { save, scratch } from "../web/support/files.ts";

test("a bundle beyond 4 GiB satisfies unzip, and its binaries are found behind the capture", () => {
  const { bytes, threadSlices } = buildEtmCase("ete-orders");
  const capture = save(bytes);
  const bundle = join(scratch(), "large.sightline");
  truncateSync(capture, 2 ** 32 + 1e6);
  expect(sightline(["bundle", capture, "--symbols", SYMFS, "-o", bundle]).status).toBe(0);
  expect(statSync(bundle).size).toBeGreaterThan(2 ** 32);
  expect(execFileSync("unzip", ["-tq", bundle], { encoding: "utf8" })).toContain("No errors");
  const rows = parseTsv(sightline(["report", bundle, "--format", "tsv"]).stdout);
  expect(new Map(rows.map((row) => [row.function, Number(row.instructions)]))).toEqual(
    functionCounts(threadSlices),
  );
});
