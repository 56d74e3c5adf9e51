// Tests how long tables reach the page: a summary is packed into column batches for the trip from its worker,
// and a table that is cut off says so.

import fc from "fast-check";
import { expect, test } from "vitest";
import { FIRST_PAUSE } from "../../../web/core/enums.ts";
import { SUM_COUNT, toSums } from "../../../web/core/sums.ts";
import { REQUESTED_ROWS, truncateReport } from "../../../web/ui/components/report-rows.ts";
import { BATCH_ROWS, packSummary, unpackSummary } from "../../../web/ui/service/column-batches.ts";

const count = fc.maxSafeNat();
const maybe = (value) => fc.option(value, { nil: undefined });
const name = fc.string({ unit: "binary" });
const row = fc
  .record({
    id: fc.oneof(fc.nat(1e6), fc.constant(FIRST_PAUSE)),
    name,
    binary: fc.constantFrom("", "job", "libc.so.6"),
    image: fc.nat(2),
    address: maybe(fc.bigInt(0n, 2n ** 64n - 1n)),
    count,
    speculative: maybe(count),
    period: maybe(count),
    totalPeriod: maybe(count),
    total: maybe(count),
    calls: maybe(count),
    sums: maybe(fc.array(count, { minLength: SUM_COUNT, maxLength: SUM_COUNT }).map(toSums)),
  })
  .map((fields) => ({ ...fields, isPause: fields.id === FIRST_PAUSE || undefined }));
const id = fc.integer({ min: -1 });
const activity = fc.record({
  cpu: id,
  pid: id,
  tid: id,
  name,
  count,
  cycles: count,
  execution: count,
  period: count,
  exceptions: count,
});
const summaryOf = (functions, threads = []) => ({ unit: "samples", count: 7, functions, threads, cpus: [] });

test("a summary reaches the page as it was", () => {
  fc.assert(
    fc.property(fc.array(row), fc.array(activity), (functions, threads) => {
      const arrived = unpackSummary(structuredClone(packSummary(summaryOf(functions, threads))));
      const read = arrived.functions.map((each) =>
        Object.fromEntries(Object.keys(functions[0]).map((key) => [key, each[key]])),
      );
      expect({ ...arrived, functions: read }).toEqual(summaryOf(functions, threads));
    }),
  );
});

test.each([
  [0, 0],
  [BATCH_ROWS, 0],
  [BATCH_ROWS + 1, 1],
])("%i functions leave %i column batches to fetch", (length, batches) => {
  expect(packSummary(summaryOf(Array(length).fill(fc.sample(row, 1)[0]))).remainingBatches).toBe(batches);
});

test("a card says that it has only the first rows if, and only if, there are more", () => {
  const reportOf = (length) => ({ columns: [], rows: Array(length).fill(0), notes: ["Its own."] });
  expect(truncateReport(reportOf(2000))).toEqual(reportOf(2000));
  expect(truncateReport(reportOf(REQUESTED_ROWS))).toEqual({
    ...reportOf(2000),
    notes: ["Its own.", expect.stringContaining("the first 2,000 rows")],
  });
});
