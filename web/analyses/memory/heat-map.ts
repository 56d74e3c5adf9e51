import { compare, earlier, later, sum } from "../../base/collections.ts";
import { type Control, passOf } from "../../base/control.ts";
import type { Interval } from "../../base/interval.ts";
import {
  aggregate,
  type AggregateRows,
  asRows,
  type QueryContext,
  type ResolvedFilter,
} from "../../engine/index.ts";
import { aggregateData, type DataOptions } from "./data-pass.ts";

/** Exact counts of the selection's accesses. The addresses that nothing touched between bands are left out. */
export interface HeatMap {
  /** Lowest address first. */
  rows: (Interval & { startsBand: boolean })[];
  columns: Interval[];
  /** Row by row. */
  counts: Float64Array;
  executions: Float64Array;
}

type Band = Interval & { count: number };

const [ROWS, COLUMNS, MAX_BANDS] = [72, 160, 6];
const SMALLEST_GAP = 4n << 20n;
const SMALLEST_ROW = 8n;

function bandsOf(extents: AggregateRows["extents"][]): Band[] {
  const sorted = extents.toSorted((a, b) => compare(a.lowest, b.lowest));
  const gaps = sorted
    .map((extent, n) => ({ n, size: n ? extent.lowest - sorted[n - 1].highest : 0n }))
    .filter(({ size }) => size >= SMALLEST_GAP);
  const cuts = gaps
    .sort((a, b) => compare(b.size, a.size))
    .slice(0, MAX_BANDS - 1)
    .map(({ n }) => n)
    .sort((a, b) => a - b);
  return [0, ...cuts].map((start, n) => {
    const own = sorted.slice(start, cuts[n]);
    return {
      from: own[0].lowest,
      until: own[own.length - 1].highest + 1n,
      count: sum(own.map(({ count }) => count)),
    };
  });
}

/** At most `most` rows, each an aligned power of two. */
function rowsOf({ from, until }: Band, most: number): HeatMap["rows"] {
  let size = SMALLEST_ROW;
  while ((until - 1n) / size - from / size >= most) size *= 2n;
  const first = from / size;
  return Array.from({ length: Number((until - 1n) / size - first) + 1 }, (_, n) => ({
    from: later(from, (first + BigInt(n)) * size),
    until: earlier(until, (first + BigInt(n + 1)) * size),
    startsBand: n === 0,
  }));
}

/** One pass finds what addresses are in use, and a second fills the grid that is laid over them. */
export async function heatMap(
  context: QueryContext,
  filter: ResolvedFilter,
  options: DataOptions,
  control: Control,
): Promise<HeatMap> {
  const { extents } = asRows(
    await aggregateData(context, filter, ["extents"], options, passOf(control, 0, 2)),
    ["extents"],
  );
  if (!extents.length)
    return { rows: [], columns: [], counts: new Float64Array(), executions: new Float64Array() };
  const bands = bandsOf(extents);
  const weightOf = ({ from, until }: Band): number => Math.log2(Number(until - from) + 2) ** 2;
  const rows = bands.flatMap((band) =>
    rowsOf(band, Math.max(2, Math.floor((ROWS * weightOf(band)) / sum(bands.map(weightOf))))),
  );
  const first = extents.map((extent) => extent.first).reduce(earlier);
  const span = extents.map((extent) => extent.last).reduce(later) + 1n - first;
  const length = Math.min(COLUMNS, Number(span));
  const edge = (n: number): bigint => first + (span * BigInt(n)) / BigInt(length);
  const columns = Array.from({ length }, (_, n) => ({ from: edge(n), until: edge(n + 1) }));

  const request = {
    names: ["heat" as const],
    heatRows: rows.map(({ from }) => from),
    heatColumns: columns.map(({ from }) => from),
  };
  const [counts, executions] = [
    new Float64Array(rows.length * length),
    new Float64Array(rows.length * length),
  ];
  for (const { row, column, count, execution } of (
    await aggregate(context, filter, request, passOf(control, 1, 2))
  ).heat) {
    counts[row * length + column] = count;
    executions[row * length + column] = execution;
  }
  return { rows, columns, counts, executions };
}
