/** Whole captures against the simulator's truth. `npm test` takes the first of each kind, and tests/sweeps the rest. */
import { beforeAll, describe, expect, test } from "vitest";
import { functionCounts, SAMPLE_COLUMNS } from "../../../tools/simulator/cases.ts";
import { allSamples, countsOf, digest, open, rangeRows, sampleRow } from "./engine.ts";

export const QUICK_CASES = 2;

export const line = (row) =>
  SAMPLE_COLUMNS.slice(0, -1)
    .map((key) => row[key])
    .join(" ");

export async function expectTruth(capture, truth) {
  const rows = (await allSamples(capture)).map(sampleRow);
  const [found, expected] = [rows.map(line), truth.map(line)];
  const levels = new Map(rows.map(({ level }, n) => [found[n], level]));
  expect(found.toSorted().join("\n") === expected.toSorted().join("\n")).toBe(true);
  expect(truth.filter(({ level }, n) => level !== "*" && levels.get(expected[n]) !== level)).toEqual([]);
}

export function describeSamples(cases) {
  describe.each(cases)("$name", ({ build }) => {
    let built;
    beforeAll(() => void (built = build()));

    test.each([{}, { pieceBytes: 1000 }])(
      "decodes to the samples that were written, with %o",
      async (options) => expectTruth(await open(built.bytes, options), built.truth),
    );
  });
}

export function describeTraces(cases) {
  describe.each(cases)("$name", ({ build }) => {
    let bytes, ranges, counts;
    beforeAll(() => {
      const built = build();
      [bytes, ranges, counts] = [built.bytes, digest(built.truth), functionCounts(built.threadSlices)];
    });

    test.each([{}, { pieceBytes: 4096 }, { decoder: "opencsd" }])(
      "decodes to what ran, with %o",
      async (options) => {
        const capture = await open(bytes, options);
        expect(digest(await rangeRows(capture))).toEqual(ranges);
        expect(countsOf(await capture.summary())).toEqual(counts);
        expect(capture.health().gaps).toEqual([]);
      },
    );
  });
}
