// Follows the call stacks of all threads through instruction trace. Workers decode pieces, a few megabytes
// each, without knowing the stacks on which their threads begin. The C++ core joins what they record into
// whole stacks, across buffers and CPUs (core/stacks/ordered_joiner.h).

import type { EtmResult } from "../../core/module.ts";
import type { StackJoiner } from "../../core/replay-types.ts";
import type { Piece } from "../decode/plan.ts";
import { plannedSpans, type PlannedTrace } from "./slice-order.ts";

export class ThreadStacks {
  /**
   * The core's object, which gives the call tree so far and, in the end, the index with which parts of the
   * trace are decoded again to list their calls.
   */
  readonly joiner: StackJoiner;

  constructor(trace: PlannedTrace) {
    this.joiner = new trace.core.StackJoiner(plannedSpans(trace));
  }

  /**
   * Takes the pieces in ascending order. One outside the query's filter adds nothing to the counts, but its
   * calls and returns still change the stacks.
   */
  add(piece: Piece, result: EtmResult, isCounted: boolean): void {
    this.joiner.add(piece.index, result.slices, result.stackRecords, isCounted);
  }

  /** Joins what has been waiting for later pieces. It is called after the last one. */
  finish(): void {
    this.joiner.joinRemaining();
  }

  /** Frees the WebAssembly memory. */
  close(): void {
    this.joiner.delete();
  }
}
