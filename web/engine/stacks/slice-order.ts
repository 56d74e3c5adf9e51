// Puts the thread slices of instruction trace, each one thread's run on one CPU, into the order in which they
// ran. They arrive by piece, the few megabytes of trace that one worker decodes. core/stacks/slice_order.h
// does the ordering; this file tells it about the capture, and keeps each piece's result until its slices
// have had their turn.
//
// The recording is our index of the perf.data.

import type { NumberColumn } from "../../core/columns.ts";
import type { Core, EtmResult } from "../../core/module.ts";
import type { CoreSliceOrder, PlannedSpans } from "../../core/replay-types.ts";
import type { Recording } from "../../perf/recording.ts";
import { Configr } from "../../perf/trace-info.ts";
import type { Piece } from "../decode/plan.ts";

/** A capture, and the pieces into which its trace has been divided. */
export interface PlannedTrace {
  core: Core;
  recording: Recording;
  scanner: { pieces: readonly Piece[] };
}

/** A thread slice, as a row of `result.slices`. */
export interface OrderedSlice {
  result: EtmResult;
  row: number;
}

/**
 * Lists the spans of all pieces for the C++ core. A span is the part of an AUX segment (the trace of one AUX
 * record) within one piece.
 */
export function plannedSpans({ recording, scanner }: PlannedTrace): PlannedSpans {
  const units = recording.trace?.units ?? [];
  const hasTimestamps = units.some((unit) => unit.onPerfClock && unit.configr & Configr.TIMESTAMPS);
  const spans = scanner.pieces.flatMap((piece) => piece.spans);
  const segments = spans.map((span) => recording.auxSegments[span.segment]);
  return {
    piece: scanner.pieces.flatMap((piece) => piece.spans.map(() => piece.index)),
    segment: spans.map((span) => span.segment),
    startsSegment: spans.map((span) => Number(span.offsetInSegment === 0)),
    cpu: segments.map((segment) => segment.cpu),
    isShared: segments.map((segment) => Number(segment.shared)),
    // Without timestamps, every slice of a segment is given the time of its AUX record. With them, `opened`
    // is a time before which none of the segment ran.
    earliest: segments.map((segment) => (hasTimestamps ? segment.opened : segment.time)),
    closed: segments.map((segment) => segment.time),
  };
}

/**
 * Returns one slice's part of a column that all slices of a piece share. `ends` says where each slice's part
 * ends.
 */
export function slicePart<Column extends NumberColumn | BigUint64Array>(
  column: Column,
  ends: ArrayLike<number>,
  row: number,
): Column {
  return column.subarray(row === 0 ? 0 : ends[row - 1], ends[row]) as Column;
}

export class SliceOrder {
  private readonly order: CoreSliceOrder;
  /** The results that still have slices to release, by the index of their piece. */
  private readonly waiting = new Map<number, { result: EtmResult; sliceCount: number }>();

  constructor(trace: PlannedTrace) {
    this.order = new trace.core.SliceOrder(plannedSpans(trace));
  }

  /** Takes the pieces in ascending order, and returns the slices that are now known to come next. */
  add(piece: Piece, result: EtmResult): OrderedSlice[] {
    const sliceCount = result.slices.span.length;
    if (sliceCount > 0) this.waiting.set(piece.index, { result, sliceCount });
    return this.release(this.order.add(piece.index, result.slices));
  }

  /** Returns the slices that are still waiting after the last piece. */
  finish(): OrderedSlice[] {
    return this.release(this.order.finish());
  }

  /** Frees the WebAssembly memory. */
  close(): void {
    this.order.delete();
  }

  /**
   * Looks up the slices that the core has named by piece and row, and drops each result after its last slice.
   */
  private release(ids: ReturnType<CoreSliceOrder["finish"]>): OrderedSlice[] {
    return Array.from(ids.piece, (piece, index) => {
      const waiting = this.waiting.get(piece)!;
      waiting.sliceCount--;
      if (waiting.sliceCount === 0) this.waiting.delete(piece);
      return { result: waiting.result, row: ids.row[index] };
    });
  }
}
