// Defines the tests that decode one of the simulator's named captures and compare all of it with the "truth",
// the simulator's record of what it wrote. `npm test` runs the first few captures of each kind, and
// tests/sweeps the rest.

import { beforeAll, describe, expect, test } from "vitest";
import { functionCounts, SAMPLE_COLUMNS } from "../../../tools/simulator/cases.ts";
import { allSamples, countsByFunction, digestRanges, open, rangeRows, sampleRow } from "./engine.ts";

/** The number of captures of each kind that `npm test` decodes. */
export const QUICK_CASES = 2;

/** Joins the columns of a sample into one line, without the last, its memory level. */
export const sampleText = (row) =>
  SAMPLE_COLUMNS.slice(0, -1)
    .map((key) => row[key])
    .join(" ");

/**
 * Checks that a capture has exactly these SPE samples, in any order. An expected level of "*" matches any.
 */
export async function expectTruth(capture, truth) {
  const rows = (await allSamples(capture)).map(sampleRow);
  const found = rows.map(sampleText);
  const expected = truth.map(sampleText);
  const levels = new Map(rows.map(({ level }, n) => [found[n], level]));
  // Comparing to a boolean keeps a failure from printing every sample.
  expect(found.toSorted().join("\n") === expected.toSorted().join("\n")).toBe(true);
  expect(truth.filter(({ level }, n) => level !== "*" && levels.get(expected[n]) !== level)).toEqual([]);
}

/** Defines the tests of each of these SPE cases. */
export function describeSamples(cases) {
  describe.each(cases)("$name", ({ build }) => {
    let built;
    beforeAll(() => {
      built = build();
    });

    test.each([{}, { pieceBytes: 1000 }])(
      "decodes to the samples that were written, with %o",
      async (options) => expectTruth(await open(built.bytes, options), built.truth),
    );
  });
}

/** Defines the tests of each of these CoreSight cases. */
export function describeTraces(cases) {
  describe.each(cases)("$name", ({ build }) => {
    let bytes, ranges, counts;
    beforeAll(() => {
      const built = build();
      bytes = built.bytes;
      ranges = digestRanges(built.truth);
      counts = functionCounts(built.threadSlices);
    });

    test.each([{}, { pieceBytes: 4096 }, { decoder: "opencsd" }])(
      "decodes to what ran, with %o",
      async (options) => {
        const capture = await open(bytes, options);
        expect(digestRanges(await rangeRows(capture))).toEqual(ranges);
        expect(countsByFunction(await capture.summary())).toEqual(counts);
        expect(capture.health().gaps).toEqual([]);
      },
    );
  });
}
