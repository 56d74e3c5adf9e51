// Puts the thread slices of instruction trace, each one thread's unbroken run on one CPU, into the order in
// which they ran. They arrive by piece, the few megabytes of trace that one worker decodes, and pieces of
// different CPUs overlap in time. Our C++ core does the ordering (core/stacks/slice_order.h). This file tells
// the core about the capture, and keeps each piece's result until all of its slices have been returned.

import type { NumberColumn } from "../../core/columns.ts";
import type { Core, EtmResult } from "../../core/module.ts";
import type { CoreSliceOrder, PlannedSpans } from "../../core/replay-types.ts";
import type { Recording } from "../../perf/recording.ts";
import { Configr } from "../../perf/trace-info.ts";
import type { Piece } from "../decode/plan.ts";

/** The index of a perf.data (`recording`), and the pieces into which its trace has been divided. */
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
    // `time` is when a segment was closed, and `opened` a time before which none of it ran. Without
    // timestamps in the trace, all slices of a segment count as running at its `time`.
    earliest: segments.map((segment) => (hasTimestamps ? segment.opened : segment.time)),
    closed: segments.map((segment) => segment.time),
  };
}

/** Returns one slice's part of a column that a piece's slices share. `ends[row]` is where that part ends. */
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

  /** The pieces must come in ascending order. Returns the slices that are now known to come next. */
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

  /** Looks up slices that the core names by piece and row, and drops each result after its last slice. */
  private release(ids: ReturnType<CoreSliceOrder["finish"]>): OrderedSlice[] {
    return Array.from(ids.piece, (piece, index) => {
      const waiting = this.waiting.get(piece)!;
      waiting.sliceCount--;
      if (waiting.sliceCount === 0) this.waiting.delete(piece);
      return { result: waiting.result, row: ids.row[index] };
    });
  }
}
