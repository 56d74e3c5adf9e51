// Checks the reading of `perf record -z` against the real zstd program. The other tests cannot, because the
// simulator writes only uncompressed zstd blocks.

import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { concat } from "../../tools/simulator/bytes.ts";
import { splitIntoGroups, upTo } from "../../tools/simulator/lists.ts";
import { PerfData } from "../../tools/simulator/perf/perf-data.ts";
import { encodeRecord, RecordType } from "../../tools/simulator/perf/records.ts";
import { open } from "../web/support/engine.ts";

test("records that zstd compressed are read across the records that carry them", async () => {
  const names = new PerfData();
  for (const pid of upTo(50_000)) names.comm({ pid, time: pid }, `worker-${pid}`);
  const start = new PerfData().toBuffer({ form: "pipe" }).subarray(0, -8);
  const frame = execFileSync("zstd", ["-9", "--no-check"], {
    input: names.toBuffer({ form: "pipe" }).subarray(start.length),
  });
  const carriers = splitIntoGroups([...frame], 5001).map((part) =>
    encodeRecord(RecordType.COMPRESSED, Buffer.from(part)),
  );
  const { records, findings } = (await open(concat(start, ...carriers))).info;
  expect(records).toMatchObject({ COMM: 50_000, COMPRESSED: carriers.length });
  expect(findings.map(({ id }) => id)).toEqual(["no-trace"]);
});
