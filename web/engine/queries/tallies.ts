/** The core's tallies, by the names of core/analysis/tallies.h. */
import { sum } from "../collections.ts";
import type { TallyMerger, TallyRequest } from "../core.ts";
import type { Ask } from "../decode/scanner.ts";
import type { ResolvedFilter } from "../filter.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "./context.ts";

type Row<Numbers extends string, Bigints extends string = never> = Record<Numbers, number> &
  Record<Bigints, bigint>;
type WithSums = { sums: Float64Array };

export interface TallyRows {
  sites: Row<"image" | "function" | "traits", "offset"> & WithSums;
  siteCounts: Row<"image" | "count", "offset">;
  mishaps: TallyRows["sites"];
  siteBuckets: Row<"image" | "bucket", "offset"> & { counts: Float64Array };
  blocks: Row<
    "image" | "size" | "instructions" | "exit" | "runs" | "taken" | "cycles" | "timedRuns",
    "offset"
  >;
  targets: Row<"image" | "targetImage" | "count" | "mispredicts", "offset" | "targetOffset">;
  jumps: TallyRows["targets"];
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
  lineSites: TallyRows["accesses"];
  pages: Row<"pid" | "image" | "object" | "several", "page"> & WithSums;
  data: Row<"image" | "object"> & WithSums;
  nodes: Row<"cpu" | "block" | "level"> & WithSums;
  extents: Row<"count", "lowest" | "highest" | "first" | "last">;
  heat: Row<"row" | "column" | "count" | "execution">;
}

export type TallyName = keyof TallyRows;

/** Of all that passes the filter. The latencies are those of SPE samples, in cycles. */
export interface SampleTotals {
  count: number;
  latency: number;
  execution: number;
}

export type Tallies<Names extends TallyName> = { [Name in Names]: TallyRows[Name][] } & {
  /** For a table that has outgrown its budget: about the most cycles that a row has lost. */
  errors: Partial<Record<Names, number>>;
} & SampleTotals;

export type TallyTable = ReturnType<TallyMerger["tables"]>[string];

/** All rows, or those that are `chosen`. */
export function rowsOf<Name extends TallyName>(
  { length, columns }: TallyTable,
  chosen?: number[],
): TallyRows[Name][] {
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
  return rows as TallyRows[Name][];
}

export interface Columns<Names extends TallyName> extends SampleTotals {
  tables: Record<Names, TallyTable>;
}

type Asked<Names> = Partial<Omit<TallyRequest, "names">> & { names: Names[] };

/** One pass over the selection. The tables are left as columns, for those who need few of their rows. */
export async function tallyColumns<Names extends TallyName>(
  { core, scanner }: QueryContext,
  ask: Pick<Ask, "filter" | "every"> & { tallies: Asked<Names> },
  control: Control,
): Promise<Columns<Names>> {
  const merger = new core.Tallies(ask.tallies.names);
  let [count, latency, execution] = [0, 0, 0];
  try {
    for await (const { result: piece } of scanner.scan(ask, control)) {
      merger.add(piece.tallies);
      count += sum("stays" in piece ? piece.stays.instructions : piece.lanes.samples);
      if ("stays" in piece) continue;
      latency += sum(piece.lanes.latency);
      execution += sum(piece.lanes.execution);
    }
    return { tables: merger.tables(), count, latency, execution };
  } finally {
    merger.delete();
  }
}

/** One pass over the selection. */
export async function tally<Names extends TallyName>(
  context: QueryContext,
  filter: ResolvedFilter,
  tallies: Asked<Names>,
  control: Control,
): Promise<Tallies<Names>> {
  return asRows(await tallyColumns(context, { filter, tallies }, control), tallies.names);
}

export function asRows<Names extends TallyName>(
  { tables, ...totals }: Columns<Names>,
  names: Names[],
): Tallies<Names> {
  const each = (make: (table: TallyTable) => unknown): object =>
    Object.fromEntries(names.map((name: Names) => [name, make(tables[name])]));
  return {
    ...totals,
    ...each((table) => rowsOf(table)),
    errors: each(({ error }) => error),
  } as Tallies<Names>;
}

/** The control of one of several passes. */
export function passOf(control: Control, index: number, passes: number): Control {
  return { ...control, onProgress: (share) => control.onProgress?.((index + share) / passes) };
}
