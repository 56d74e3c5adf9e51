// What a query asks of a scan, which is one pass over the pieces of the trace, and the request that this
// makes for the decoder of each piece.
//
// A piece is the few megabytes of trace that one worker decodes on its own. A profile has the counts of each
// function. An aggregate is any other table of sums, such as the samples of each cache line.

import type { AggregateRequest, PieceRequest } from "../../core/module.ts";
import type { ResolvedFilter } from "../filter.ts";

/**
 * The decoder's optional outputs; it always makes the profile. `ranges` lists the executed address ranges,
 * and `namesRanges` adds their functions. `samples` lists single SPE samples, and `listsSpeculative` includes
 * those that did not retire. `locations` asks for the file offsets of certain packets or gaps.
 */
type Outputs =
  "timeline" | "stacks" | "ranges" | "namesRanges" | "samples" | "listsSpeculative" | "locations";

export interface ScanRequest extends Partial<Pick<PieceRequest, Outputs>> {
  filter: ResolvedFilter;
  aggregates?: Partial<AggregateRequest>;
  /**
   * Gives the least execution latency of a listed sample. It is called for each piece, so the bound can rise.
   */
  minListed?: () => number;
  /**
   * Says which stretches of the piece with this index to decode again on their known call stacks, to list
   * their calls.
   */
  replay?: (piece: number) => PieceRequest["replay"];
  /** Limits the scan to the pieces with these indexes, which an earlier scan must have visited. */
  pieces?: ReadonlySet<number>;
  /**
   * Limits the scan to every nth piece, for an estimate. The results are not cached, and a worker's guess at
   * where a piece's first record starts is not checked.
   */
  every?: number;
  /** Lets the cached pieces come first, for a query whose result does not depend on the order. */
  inAnyOrder?: boolean;
}

/**
 * The defaults, which name no aggregate. The `…Bits` are base-2 logarithms of sizes: 64-byte lines and 4 KiB
 * pages.
 */
const NO_AGGREGATES: AggregateRequest = {
  names: [],
  lineBits: 6,
  pageBits: 12,
  blockBits: 0,
  watchedLines: [],
  heatRows: [],
  heatColumns: [],
};

/**
 * Whether it asks for no more than the profile, the timeline and the stacks, which are small enough to cache.
 */
export function isForSummary({ ranges, samples, replay, locations, aggregates }: ScanRequest): boolean {
  return !ranges && !samples && !replay && !locations && !aggregates;
}

export function decoderRequest(
  scan: ScanRequest,
  pieceIndex: number,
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
    replay: scan.replay?.(pieceIndex),
    locations: scan.locations,
    aggregates: { ...NO_AGGREGATES, ...scan.aggregates },
  };
}
