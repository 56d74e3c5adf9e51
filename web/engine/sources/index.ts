// The list of all sources: the kinds of data that Sightline can read from a capture.
//
// CoreSight and SPE are decoded by workers in pieces of a few megabytes. A capability is something that a
// source's data contains, such as latencies. The recording is our index of the perf.data.

import type { Recording } from "../../perf/recording.ts";
import type { PieceSource } from "../decode/piece-source.ts";
import { type Capability, NO_CAPABILITIES, type Source } from "../source.ts";
import { CORESIGHT } from "./coresight.ts";
import { PERF_SAMPLES } from "./perf-samples.ts";
import { SPE } from "./spe.ts";

const PIECE_SOURCES: readonly PieceSource[] = [CORESIGHT, SPE];
const SOURCES: readonly Source[] = [...PIECE_SOURCES, PERF_SAMPLES];

/**
 * Stands in where a capture has no trace to decode. Such a capture has no pieces, so the methods that this
 * borrows from SPE are never given a result.
 */
export const NO_TRACE: PieceSource = {
  ...SPE,
  has: NO_CAPABILITIES,
};

/**
 * Returns the source that decodes the recording's AUX trace, or undefined if there is no such trace or
 * source.
 */
export function traceSourceOf({ trace }: Recording): PieceSource | undefined {
  return PIECE_SOURCES.find(({ kind }) => kind === trace?.kind);
}

/** Returns the source that a message recommends to someone whose capture lacks the capability. */
export function sourceWith(capability: Capability): Source {
  const source = SOURCES.find(({ has }) => has[capability]);
  if (!source) throw new Error(`no source has the capability ${capability}`);
  return source;
}
