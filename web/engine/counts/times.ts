// Finds the range of time that a decoder's result covers. Each row of such a result says when a thread first
// and last ran on a CPU, as 64-bit times.

import { asUint32Halves } from "../../core/columns.ts";
import { FOREVER } from "../../core/enums.ts";

/** `Time` is one time, or a column with a time for each row. */
export type Times<Time> = Record<"first" | "last", Time>;

/** Makes a comparison of two rows' times that uses 32-bit halves, as reading a million bigints is slow. */
function rowComparator(times: BigUint64Array): (rowA: number, rowB: number) => number {
  const halves = asUint32Halves(times);
  return (rowA, rowB) => {
    const highDifference = halves[2 * rowA + 1] - halves[2 * rowB + 1];
    return highDifference || halves[2 * rowA] - halves[2 * rowB];
  };
}

/** Returns the earliest `first` and the latest `last`. Without any row, `first` is later than `last`. */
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
