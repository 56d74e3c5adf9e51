// What a query asks of a scan, which is one pass over the pieces of the trace, and the request that this makes for
// the decoder of each piece.

import type { AggregateRequest, PieceRequest } from "../../core/module.ts";
import type { ResolvedFilter } from "../filter.ts";

/** The decoder's optional outputs. It always makes the profile. */
type Outputs =
  "timeline" | "stacks" | "ranges" | "namesRanges" | "samples" | "listsSpeculative" | "locations";

export interface ScanRequest extends Partial<Pick<PieceRequest, Outputs>> {
  filter: ResolvedFilter;
  aggregates?: Partial<AggregateRequest>;
  /** Gives the least execution latency of a listed sample. It is called for each piece, so the bound can rise. */
  minListed?: () => number;
  /** Gives the calls to replay in the piece with this index. */
  replay?: (piece: number) => PieceRequest["replay"];
  /** Limits the scan to the pieces with these indexes, which an earlier scan must have visited. */
  pieces?: ReadonlySet<number>;
  /** Limits the scan to every nth piece, for an estimate. Nothing of those pieces is checked or remembered. */
  every?: number;
  /** Lets the cached pieces come first, for a query whose result does not depend on the order. */
  inAnyOrder?: boolean;
}

const NO_AGGREGATES: AggregateRequest = {
  names: [],
  lineBits: 6,
  pageBits: 12,
  blockBits: 0,
  watchedLines: [],
  heatRows: [],
  heatColumns: [],
};

/** Whether it asks for no more than the profile, the timeline and the stacks, which are small enough to cache. */
export function isForSummary({ ranges, samples, replay, locations, aggregates }: ScanRequest): boolean {
  return !ranges && !samples && !replay && !locations && !aggregates;
}

export function decoderRequest(
  scan: ScanRequest,
  piece: number,
  settings: Pick<PieceRequest, "selection" | "minShift" | "forceOpenCsd">,
): PieceRequest {
  return {
    ...settings,
    timeline: scan.timeline ?? false,
    stacks: scan.stacks ?? false,
    ranges: scan.ranges ?? false,
    namesRanges: scan.namesRanges ?? false,
    samples: scan.samples ?? false,
    listsSpeculative: scan.listsSpeculative ?? false,
    minListed: scan.minListed?.() ?? 0,
    replay: scan.replay?.(piece),
    locations: scan.locations,
    aggregates: { ...NO_AGGREGATES, ...scan.aggregates },
  };
}
