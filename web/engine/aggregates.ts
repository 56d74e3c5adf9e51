/** The core's tallies, by the names of core/aggregates/aggregates.h. */
import { sum } from "../base/collections.ts";
import type { Control } from "../base/control.ts";
import type { AggregateMerger, AggregateRequest } from "../core/module.ts";
import type { QueryContext } from "./context.ts";
import type { ScanRequest } from "./decode/scanner.ts";
import type { ResolvedFilter } from "./filters/filter.ts";

type Row<Numbers extends string, Bigints extends string = never> = Record<Numbers, number> &
  Record<Bigints, bigint>;
type WithSums = { sums: Float64Array };

export interface AggregateRows {
  sites: Row<"image" | "function" | "traits", "offset"> & WithSums;
  siteCounts: Row<"image" | "count", "offset">;
  mishaps: AggregateRows["sites"];
  siteBuckets: Row<"image" | "bucket", "offset"> & { counts: Float64Array };
  blocks: Row<
    "image" | "size" | "instructions" | "exit" | "runs" | "taken" | "cycles" | "timedRuns",
    "offset"
  >;
  targets: Row<"image" | "targetImage" | "count" | "mispredicts", "offset" | "targetOffset">;
  jumps: AggregateRows["targets"];
  kinds: Row<"traits" | "count" | "latency" | "execution", "events">;
  latencies: Row<"level" | "bucket" | "count" | "latency" | "executionCount" | "execution">;
  lines: Row<
    | "space"
    | "pid"
    | "tid"
    | "image"
    | "lowestCpu"
    | "highestCpu"
    | "samples"
    | "latency"
    | "execution"
    | "writes"
    | "atomics"
    | "atomicExecution"
    | "peerLoads"
    | "probableTransfers"
    | "transferExecution"
    | "remoteExecution",
    "line" | "linkLine" | "physical" | "rank"
  > &
    Record<"readBytes" | "writtenBytes", BigUint64Array>;
  accesses: Row<"space" | "tid" | "image" | "size" | "count" | "writes" | "execution", "address" | "offset">;
  lineSites: AggregateRows["accesses"];
  pages: Row<"pid" | "image" | "object" | "several", "page"> & WithSums;
  data: Row<"image" | "object"> & WithSums;
  nodes: Row<"cpu" | "block" | "level"> & WithSums;
  extents: Row<"count", "lowest" | "highest" | "first" | "last">;
  heat: Row<"row" | "column" | "count" | "execution">;
}

export type AggregateName = keyof AggregateRows;

/** Of all that passes the filter. The latencies are those of SPE samples, in cycles. */
export interface SampleTotals {
  count: number;
  latency: number;
  execution: number;
}

export type Aggregates<Names extends AggregateName> = { [Name in Names]: AggregateRows[Name][] } & {
  /** For a table that has outgrown its budget: about the most cycles that a row has lost. */
  errors: Partial<Record<Names, number>>;
} & SampleTotals;

export type AggregateTable = ReturnType<AggregateMerger["tables"]>[string];

/** All rows, or those that are `chosen`. */
export function rowsOf<Name extends AggregateName>(
  { length, columns }: AggregateTable,
  chosen?: number[],
): AggregateRows[Name][] {
  const entries = Object.entries(columns);
  // Rows that are copies of one are small and quick to fill.
  const empty: Record<string, unknown> = Object.fromEntries(entries.map(([key]) => [key, undefined]));
  const rows = Array.from({ length: chosen?.length ?? length }, () => ({ ...empty }));
  for (const [key, column] of entries) {
    const width = column.length / length;
    for (let at = 0; at < rows.length; at++) {
      const n = chosen ? chosen[at] : at;
      rows[at][key] = width === 1 ? column[n] : column.subarray(n * width, (n + 1) * width);
    }
  }
  return rows as AggregateRows[Name][];
}

export interface Columns<Names extends AggregateName> extends SampleTotals {
  tables: Record<Names, AggregateTable>;
}

type Asked<Names> = Partial<Omit<AggregateRequest, "names">> & { names: Names[] };

/** One pass over the selection. The tables are left as columns, for those who need few of their rows. */
export async function aggregateColumns<Names extends AggregateName>(
  { core, scanner }: QueryContext,
  ask: Pick<ScanRequest, "filter" | "every"> & { aggregates: Asked<Names> },
  control: Control,
): Promise<Columns<Names>> {
  const merger = new core.Aggregates(ask.aggregates.names);
  let [count, latency, execution] = [0, 0, 0];
  try {
    for await (const { result: piece } of scanner.scan(ask, control)) {
      merger.add(piece.aggregates);
      count += sum("slices" in piece ? piece.slices.instructions : piece.threads.samples);
      if ("slices" in piece) continue;
      latency += sum(piece.threads.latency);
      execution += sum(piece.threads.execution);
    }
    return { tables: merger.tables(), count, latency, execution };
  } finally {
    merger.delete();
  }
}

/** One pass over the selection. */
export async function aggregate<Names extends AggregateName>(
  context: QueryContext,
  filter: ResolvedFilter,
  aggregates: Asked<Names>,
  control: Control,
): Promise<Aggregates<Names>> {
  return asRows(await aggregateColumns(context, { filter, aggregates }, control), aggregates.names);
}

export function asRows<Names extends AggregateName>(
  { tables, ...totals }: Columns<Names>,
  names: Names[],
): Aggregates<Names> {
  const each = (make: (table: AggregateTable) => unknown): object =>
    Object.fromEntries(names.map((name: Names) => [name, make(tables[name])]));
  return {
    ...totals,
    ...each((table) => rowsOf(table)),
    errors: each(({ error }) => error),
  } as Aggregates<Names>;
}
