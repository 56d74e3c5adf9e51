// Tests the search for the earliest and latest time in columns of 64-bit times, with values at the edges of
// their 32-bit halves.

import fc from "fast-check";
import { expect, test } from "vitest";
import { FOREVER } from "../../../web/core/enums.ts";
import { timesOf } from "../../../web/engine/counts/times.ts";

const half = fc.constantFrom(0n, 1n, 2n ** 31n, 2n ** 32n - 1n);
const time = fc.tuple(half, half).map(([high, low]) => (high << 32n) | low);

test("times are ordered as the 64-bit numbers that they are", () => {
  fc.assert(
    fc.property(fc.array(fc.record({ first: time, last: time, counts: fc.boolean() })), (rows) => {
      const column = (key, of = rows) => BigUint64Array.from(of, (row) => row[key]);
      const counted = rows.filter(({ counts }) => counts);
      expect(timesOf({ first: column("first"), last: column("last") }, (row) => rows[row].counts)).toEqual({
        first: column("first", counted).sort().at(0) ?? FOREVER,
        last: column("last", counted).sort().at(-1) ?? 0n,
      });
    }),
  );
});
