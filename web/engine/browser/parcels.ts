/** A summary can have 100,000 functions. The page gets them in parcels, each of which it takes in within a frame. */
import type { FunctionRow } from "../queries/summary.ts";
import { SUM_COUNT, toSums, writeSums } from "../queries/sums.ts";

export const PARCEL_ROWS = 4000;

export interface Parcel {
  rows: Omit<FunctionRow, "sums">[];
  /** Of every row, or of none. As objects, they would take most of the time. */
  sums?: Float64Array;
}

export function toParcel(functions: readonly FunctionRow[]): Parcel {
  if (!functions.every(({ sums }) => sums)) return { rows: [...functions] };
  const all = new Float64Array(functions.length * SUM_COUNT);
  const rows = functions.map(({ sums, ...row }, n) => (writeSums(sums!, all, n * SUM_COUNT), row));
  return { rows, sums: all };
}

export function fromParcel({ rows, sums }: Parcel): FunctionRow[] {
  if (sums) rows.forEach((row: FunctionRow, n) => (row.sums = toSums(sums.subarray(n * SUM_COUNT))));
  return rows;
}
