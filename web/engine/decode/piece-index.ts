// Remembers the times, CPUs and threads of each piece (the few megabytes of trace that one worker decodes). A
// later query can then skip the pieces that its filter rules out, and need not apply the filter to the pieces
// that lie wholly inside it.
//
// Trace without timestamps is filtered on the "axis of instructions", which numbers all instructions in the
// order of the pieces. A piece's `position` is the number of instructions in all pieces before it. A span is
// the part of one AUX record's trace that lies in a piece.

import { sum } from "../../base/collections.ts";
import type { Interval } from "../../base/interval.ts";
import type { PieceResult } from "../../core/module.ts";
import { timesOf } from "../counts/times.ts";
import { type InstructionWindow, needsDecodingToApply, type ResolvedFilter } from "../filter.ts";
import { cpuRunsInAxisOrder, type SliceLengths } from "./instruction-axis.ts";
import type { PieceActivity } from "./piece-source.ts";

/** What is kept of every piece that has been decoded without a filter. */
export interface PieceHeader {
  /** The times of its first and its last instruction or sample. */
  first: bigint;
  last: bigint;
  cpus: number[];
  pids: number[];
  tids: number[];
  /** The length of each thread slice, one thread's unbroken run on one CPU. SPE samples have no slices. */
  slices?: SliceLengths;
  /** The number of instructions in the piece, or 0 for SPE. */
  executed: number;
}

/** Where a piece lies with respect to a filter. */
export type Relation = "outside" | "partly" | "inside";

function distinct(ids: ArrayLike<number>): number[] {
  const seen = new Set<number>();
  for (let row = 0; row < ids.length; row++) {
    // Equal IDs come in long runs, and comparing is quicker than adding to a set.
    if (row === 0 || ids[row] !== ids[row - 1]) seen.add(ids[row]);
  }
  return [...seen];
}

function sliceLengthsIn(result: PieceResult): SliceLengths | undefined {
  // The result for SPE samples has no slices.
  if (!("slices" in result)) return undefined;
  const { span, cpu, executed } = result.slices;
  return { span, cpu, executed };
}

function relation(isAllInside: boolean, isAnyInside: boolean): Relation {
  if (!isAnyInside) return "outside";
  return isAllInside ? "inside" : "partly";
}

function relateIds(present: number[], wanted?: readonly number[]): Relation {
  if (!wanted?.length) return "inside";
  const matches = present.filter((id) => wanted.includes(id)).length;
  return relation(matches === present.length, matches > 0);
}

/** The piece reaches from `first` to `last`, both included. */
function relateRange<At extends number | bigint>(
  first: At,
  last: At,
  wanted?: readonly Interval<At>[],
): Relation {
  if (!wanted?.length) return "inside";
  return relation(
    wanted.some(({ from, until }) => from <= first && last < until),
    wanted.some(({ from, until }) => from <= last && first < until),
  );
}

export class PieceIndex {
  /** `headers` is keyed by the index of the piece. */
  constructor(readonly headers: Map<number, PieceHeader>) {}

  /** The result must be of the whole piece, without a filter. */
  add(pieceIndex: number, result: PieceResult, { rows }: PieceActivity): void {
    if (this.headers.has(pieceIndex)) return;
    const slices = sliceLengthsIn(result);
    this.headers.set(pieceIndex, {
      ...timesOf(rows),
      cpus: distinct(rows.cpu),
      pids: distinct(rows.pid),
      tids: distinct(rows.tid),
      slices,
      executed: sum(slices?.executed ?? []),
    });
  }

  instructionsIn(pieceIndex: number): number {
    return this.headers.get(pieceIndex)?.executed ?? 0;
  }

  /** Nothing is known of a piece that has not been decoded, so it is taken to lie partly inside. */
  relate(pieceIndex: number, filter: ResolvedFilter, position: number): Relation {
    const header = this.headers.get(pieceIndex);
    if (!header) return "partly";
    const relations = [
      relateIds(header.cpus, filter.cpus),
      relateIds(header.pids, filter.pids),
      relateIds(header.tids, filter.tids),
      relateRange(header.first, header.last, filter.times),
      relateRange(position, position + header.executed - 1, filter.instructions && [filter.instructions]),
      // A header says nothing of the other conditions, such as functions or exception levels.
      needsDecodingToApply(filter) ? "partly" : "inside",
    ];
    // The piece is outside if any condition rules it out, and inside only if it is inside for all.
    return relation(!relations.includes("partly"), !relations.includes("outside"));
  }

  /**
   * Translates a filter on the axis of instructions into a range for each CPU in each span, counted from that
   * CPU's first instruction in the span. A decoder can count those without knowing any other piece. On the
   * axis, the instructions of one CPU in one span are consecutive. A range is not clipped to them, so its
   * ends can be negative or lie past the last of them.
   */
  instructionWindows(pieceIndex: number, filter: ResolvedFilter, position: number): InstructionWindow[] {
    const slices = this.headers.get(pieceIndex)?.slices;
    if (!filter.instructions || !slices) return [];
    const { from, until } = filter.instructions;
    const windows: InstructionWindow[] = [];
    let runStart = position;
    for (const { span, cpu, executed } of cpuRunsInAxisOrder(slices)) {
      windows.push({ span, cpu, from: from - runStart, until: until - runStart });
      runStart += executed;
    }
    return windows;
  }
}
