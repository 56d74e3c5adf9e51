import { halvesOf } from "../../core/columns.ts";
import { FOREVER } from "../../core/enums.ts";

export type Times<Time> = Record<"first" | "last", Time>;

function orderOf(times: BigUint64Array): (a: number, b: number) => number {
  const halves = halvesOf(times);
  return (a, b) => halves[2 * a + 1] - halves[2 * b + 1] || halves[2 * a] - halves[2 * b];
}

/** The earliest and the latest time of the rows that count. Without any, `first` is after `last`. */
export function timesOf(
  { first, last }: Times<BigUint64Array>,
  counts: (row: number) => boolean = () => true,
): Times<bigint> {
  const [byFirst, byLast] = [orderOf(first), orderOf(last)];
  let [earliest, latest] = [-1, -1];
  for (let row = 0; row < first.length; row++) {
    if (!counts(row)) continue;
    if (earliest < 0 || byFirst(row, earliest) < 0) earliest = row;
    if (latest < 0 || byLast(row, latest) > 0) latest = row;
  }
  return earliest < 0 ? { first: FOREVER, last: 0n } : { first: first[earliest], last: last[latest] };
}
