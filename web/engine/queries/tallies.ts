/** The core's tallies, by the names of core/analysis/tallies.h. */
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
  kinds: Row<"traits" | "count" | "latency", "events">;
  latencies: Row<"level" | "bucket" | "count" | "latency">;
  lines: Row<
    | "space"
    | "pid"
    | "tid"
    | "image"
    | "samples"
    | "latency"
    | "writes"
    | "peerLoads"
    | "atomics"
    | "atomicLatency",
    "line" | "linkLine" | "physical" | "rank"
  > &
    Record<"readBytes" | "writtenBytes", BigUint64Array>;
  accesses: Row<"space" | "tid" | "image" | "size" | "count" | "writes" | "latency", "address" | "offset">;
  lineSites: TallyRows["accesses"];
  pages: Row<"pid" | "image" | "object" | "several", "page"> & WithSums;
  data: Row<"image" | "object"> & WithSums;
  nodes: Row<"cpu" | "block"> & WithSums;
  extents: Row<"count", "lowest" | "highest" | "first" | "last">;
  heat: Row<"row" | "column" | "count" | "latency">;
}

export type TallyName = keyof TallyRows;

export type Tallies<Names extends TallyName> = { [Name in Names]: TallyRows[Name][] } & {
  /** For a table that has outgrown its budget: about the most cycles that a row has lost. */
  errors: Partial<Record<Names, number>>;
  /** Of all that passes the filter. */
  count: number;
  latency: number;
};

export function rowsOf<Name extends TallyName>({
  length,
  columns,
}: ReturnType<TallyMerger["tables"]>[string]): TallyRows[Name][] {
  const entries = Object.entries(columns);
  // Rows that are copies of one are small and quick to fill.
  const empty: Record<string, unknown> = Object.fromEntries(entries.map(([key]) => [key, undefined]));
  const rows = Array.from({ length }, () => ({ ...empty }));
  for (const [key, column] of entries) {
    const width = column.length / length;
    for (let n = 0; n < length; n++)
      rows[n][key] = width === 1 ? column[n] : column.subarray(n * width, (n + 1) * width);
  }
  return rows as TallyRows[Name][];
}

/** One pass over the selection. */
export async function tally<Names extends TallyName>(
  { core, scanner }: QueryContext,
  filter: ResolvedFilter,
  request: Partial<TallyRequest> & { names: Names[] },
  control: Control,
  { every }: Pick<Ask, "every"> = {},
): Promise<Tallies<Names>> {
  const merger = new core.Tallies(request.names);
  const result = { errors: {} as Record<string, number | undefined>, count: 0, latency: 0 };
  try {
    for await (const { result: piece } of scanner.scan({ filter, tallies: request, every }, control)) {
      merger.add(piece.tallies);
      for (const count of "stays" in piece ? piece.stays.instructions : piece.lanes.samples)
        result.count += count;
      for (const latency of "lanes" in piece ? piece.lanes.latency : []) result.latency += latency;
    }
    for (const [name, table] of Object.entries(merger.tables())) {
      result.errors[name] = table.error;
      Object.assign(result, { [name]: rowsOf(table) });
    }
    return result as Tallies<Names>;
  } finally {
    merger.delete();
  }
}

/** The control of one of several passes. */
export function passOf(control: Control, index: number, passes: number): Control {
  return { ...control, onProgress: (share) => control.onProgress?.((index + share) / passes) };
}
