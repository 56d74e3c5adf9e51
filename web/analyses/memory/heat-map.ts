// Counts the loads and stores that were sampled in a grid of data address by time, which the Memory tab draws
// as a heat map. An address space is mostly empty, so the rows cover only a few bands of addresses that were
// used, such as the heap and a stack. A first pass finds the addresses and times that occur, and a second
// fills the grid that is laid over those addresses and times.

import { compare, earlier, later, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { Interval } from "../../base/interval.ts";
import type { AggregateRows } from "../../core/module.ts";
import { aggregate, type QueryContext, type ResolvedFilter, rowsOf } from "../../engine/index.ts";
import { twoPasses } from "../common/two-passes.ts";
import { aggregateData, type DataOptions } from "./data-pass.ts";

export interface HeatMap {
  /** The addresses of each row, the lowest first. `startsBand` marks the first row of each band. */
  rows: (Interval & { startsBand: boolean })[];
  /** The time of each column, in nanoseconds. */
  columns: Interval[];
  /** The number of samples in each cell, row by row. */
  counts: Float64Array;
  /** The execution latency (the cycles from issue to completion) of the samples in each cell, added up. */
  executions: Float64Array;
}

/**
 * The lowest and highest address that was accessed in one aligned chunk of memory, and the first and last
 * time.
 */
type Extent = AggregateRows["extents"];

/** The bands share about this many rows. */
const TARGET_ROWS = 72;
const MIN_ROWS_PER_BAND = 2;
const MAX_COLUMNS = 160;
const MAX_BANDS = 6;
const MIN_BYTES_BETWEEN_BANDS = 4n << 20n;
const MIN_BYTES_PER_ROW = 8n;

/** Divides the addresses that were used into bands, by cutting at the widest gaps. */
function findBands(extents: Extent[]): Interval[] {
  const sorted = extents.toSorted((a, b) => compare(a.lowest, b.lowest));
  const gaps = sorted.map(({ lowest }, index) => ({
    index,
    bytes: index ? lowest - sorted[index - 1].highest : 0n,
  }));
  const widestGaps = gaps
    .filter(({ bytes }) => bytes >= MIN_BYTES_BETWEEN_BANDS)
    .sort((a, b) => compare(b.bytes, a.bytes))
    .slice(0, MAX_BANDS - 1);
  const starts = [0, ...widestGaps.map(({ index }) => index)].sort((a, b) => a - b);
  return starts.map((start, band) => {
    const end = starts.at(band + 1) ?? sorted.length;
    return { from: sorted[start].lowest, until: sorted[end - 1].highest + 1n };
  });
}

/**
 * Divides a band into at most `maxRows` rows. Rows begin at multiples of a power of two, except that the
 * first and the last row are cut to the band.
 */
function splitBand({ from, until }: Interval, maxRows: number): HeatMap["rows"] {
  const lastAddress = until - 1n;
  let rowBytes = MIN_BYTES_PER_ROW;
  while (lastAddress / rowBytes - from / rowBytes >= maxRows) rowBytes *= 2n;
  const rows: HeatMap["rows"] = [];
  for (let start = from - (from % rowBytes); start < until; start += rowBytes) {
    rows.push({
      from: later(from, start),
      until: earlier(until, start + rowBytes),
      startsBand: rows.length === 0,
    });
  }
  return rows;
}

/**
 * A band's share of the rows grows with the square of the logarithm of its size, so that a huge band leaves
 * room for the other bands. Adding 2 keeps the weight of a tiny band above 1.
 */
function bandWeight({ from, until }: Interval): number {
  return Math.log2(Number(until - from) + 2) ** 2;
}

function layOutRows(extents: Extent[]): HeatMap["rows"] {
  const bands = findBands(extents);
  const totalWeight = sum(bands.map(bandWeight));
  return bands.flatMap((band) => {
    const shareOfRows = Math.floor((TARGET_ROWS * bandWeight(band)) / totalWeight);
    return splitBand(band, Math.max(MIN_ROWS_PER_BAND, shareOfRows));
  });
}

/** Divides the time from the first access to the last evenly. */
function layOutColumns(extents: Extent[]): Interval[] {
  const start = extents.map(({ first }) => first).reduce(earlier);
  const end = extents.map(({ last }) => last).reduce(later) + 1n;
  const length = Math.min(MAX_COLUMNS, Number(end - start));
  const columnStart = (column: number): bigint => start + ((end - start) * BigInt(column)) / BigInt(length);
  return Array.from({ length }, (_, column) => ({
    from: columnStart(column),
    until: columnStart(column + 1),
  }));
}

export async function heatMap(
  context: QueryContext,
  filter: ResolvedFilter,
  options: DataOptions,
  control: Control,
): Promise<HeatMap> {
  const [extentsPass, gridPass] = twoPasses(control);
  const { tables } = await aggregateData(context, filter, ["extents"], options, extentsPass);
  const extents = rowsOf<"extents">(tables.extents);
  if (!extents.length) {
    return { rows: [], columns: [], counts: new Float64Array(), executions: new Float64Array() };
  }
  const rows = layOutRows(extents);
  const columns = layOutColumns(extents);

  // The C++ decoder is given the start of each row and column, and counts the samples of each cell in `heat`.
  const grid = { heatRows: rows.map(({ from }) => from), heatColumns: columns.map(({ from }) => from) };
  const { heat } = await aggregate(context, filter, { names: ["heat"], ...grid }, gridPass);
  const counts = new Float64Array(rows.length * columns.length);
  const executions = new Float64Array(counts.length);
  for (const { row, column, count, execution } of heat) {
    const cell = row * columns.length + column;
    counts[cell] = count;
    executions[cell] = execution;
  }
  return { rows, columns, counts, executions };
}
