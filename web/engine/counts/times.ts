// Finds the earliest and the latest time in a table whose rows each have a first and a last 64-bit time.

import { asUint32Halves } from "../../core/columns.ts";
import { FOREVER } from "../../core/enums.ts";

/** `Time` is one time, or a column with a time for each row. */
export type Times<Time> = Record<"first" | "last", Time>;

/** Compares two rows by their 32-bit halves, because reading a bigint for each of a million rows is slow. */
function rowComparator(times: BigUint64Array): (rowA: number, rowB: number) => number {
  const halves = asUint32Halves(times);
  return (rowA, rowB) => {
    const highDifference = halves[2 * rowA + 1] - halves[2 * rowB + 1];
    return highDifference || halves[2 * rowA] - halves[2 * rowB];
  };
}

/** If no row is included, `first` in the result is later than `last`. */
export function timesOf(
  { first, last }: Times<BigUint64Array>,
  isIncluded: (row: number) => boolean = () => true,
): Times<bigint> {
  const compareFirst = rowComparator(first);
  const compareLast = rowComparator(last);
  let earliestRow = -1;
  let latestRow = -1;
  for (let row = 0; row < first.length; row++) {
    if (!isIncluded(row)) continue;
    if (earliestRow < 0 || compareFirst(row, earliestRow) < 0) earliestRow = row;
    if (latestRow < 0 || compareLast(row, latestRow) > 0) latestRow = row;
  }
  if (earliestRow < 0) return { first: FOREVER, last: 0n };
  return { first: first[earliestRow], last: last[latestRow] };
}
