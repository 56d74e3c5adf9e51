// Tells the engine how to have CoreSight instruction trace (ETMv3, PTM, ETMv4 and ETE) decoded, and how to
// read the results. The decoder itself is in core/sources/coresight, and `PieceSource` explains each member.
//
// Workers decode pieces of a few megabytes, which may be cut out of a segment, the trace of one AUX record. A
// result's `slices` has a row for each unbroken run of one thread on one CPU.

import { sum } from "../../base/collections.ts";
import type { EtmResult } from "../../core/module.ts";
import { Configr, type TraceUnit } from "../../perf/trace-info.ts";
import { countsOf } from "../counts/profile.ts";
import { NO_RESYNCHRONIZATION, type PieceSource } from "../decode/piece-source.ts";
import { spanColumns } from "../decode/setup.ts";
import { NO_CAPABILITIES } from "../source.ts";

/** Whether the trace after a sync packet can be decoded without anything that came before it. */
function startsAfreshAtSync(unit: TraceUnit): boolean {
  // Only ETMv3 and PTM have an ETMIDR. Arm's library OpenCSD decodes them, and is given whole segments.
  const isEtmV3OrPtm = Boolean(unit.etmidr);
  // TRCIDR8 is the maximum speculation depth. With speculation, a packet can commit instructions that were
  // traced before the sync.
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

  segmentsIn: ({ auxSegments }) => auxSegments,
  canCutSegments: ({ trace }) => trace?.units.every(startsAfreshAtSync) ?? true,
  spanColumns,
  // After a cut, a worker finds the next sync packet by itself.
  createResynchronizer: () => NO_RESYNCHRONIZATION,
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
      countsOf(profile, columns.function[row]).count += columns.instructions[row];
    }
  },
};
