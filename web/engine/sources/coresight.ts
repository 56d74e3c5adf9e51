// CoreSight instruction trace (ETMv3, PTM, ETMv4 and ETE) as a source. Its decoder is in
// core/sources/coresight.
//
// A source is a kind of data: CoreSight trace, SPE samples or ordinary samples. A piece is the few megabytes
// of trace that one worker decodes on its own. A segment is the trace of one AUX record. A thread slice is
// what one thread ran on one CPU without a break, within one piece. `PieceSource` explains the members.

import { sum } from "../../base/collections.ts";
import type { EtmResult } from "../../core/module.ts";
import { Configr, type TraceUnit } from "../../perf/trace-info.ts";
import type { PieceSource, Resynchronizer } from "../decode/piece-source.ts";
import { NO_CAPABILITIES } from "../source.ts";

/** The trace has sync packets, so a worker finds by itself where to start, and is never wrong. */
const AT_SYNC_PACKETS: Resynchronizer<EtmResult> = {
  knownSkip: () => undefined,
  wasGuessRight: () => true,
  learn: () => {},
};

/** Whether the trace after a sync packet can be decoded without anything that came before it. */
function startsAfreshAtSync(unit: TraceUnit): boolean {
  // ETMv3 and PTM are left to OpenCSD, which is given whole segments. Only they have an ETMIDR.
  const isEtmV3OrPtm = Boolean(unit.etmidr);
  // TRCIDR8 is the maximum speculation depth. A commit can be of instructions from before the sync.
  const speculates = Boolean(unit.idr8);
  const usesReturnStack = Boolean(unit.configr & Configr.RETURN_STACK);
  return !isEtmV3OrPtm && !speculates && !usesReturnStack;
}

export const CORESIGHT: PieceSource<EtmResult> = {
  has: { ...NO_CAPABILITIES, exactCounts: true, stacks: true, instructionCounts: true, branches: true },
  unit: "instructions",
  name: "instruction trace",
  description: "instruction trace",
  listCommand: "ranges",
  recordingGoal: "trace",

  kind: "etm",
  needsCode: true,
  pieceBytes: 2 << 20,
  cachesProfileOfEveryPass: false,

  canCutSegments: ({ trace }) => trace?.units.every(startsAfreshAtSync) ?? true,
  createResynchronizer: () => AT_SYNC_PACKETS,
  minTimelineShift: () => 0,

  activityIn: ({ slices }) => ({
    // A slice's `instructions` are those that pass the filter, and `executed` are all that it ran.
    rows: slices,
    amounts: { count: slices.instructions, cycles: slices.cycles, exceptions: slices.exceptions },
  }),

  totalsIn: ({ slices, namesThreads }) => ({
    decoded: sum(slices.executed),
    speculative: 0,
    threadless: 0,
    // `began` is the time at which a slice began, or zero if it has no timestamp.
    hasTimestamps: slices.began.some(Boolean),
    namesThreads,
  }),

  addToProfile(profile, { profile: columns }) {
    for (let row = 0; row < columns.function.length; row++) {
      profile.countsOf(columns.function[row]).count += columns.instructions[row];
    }
  },
};
