import type { Recording } from "../../perf/recording.ts";
import { FRAME_BYTES } from "../../perf/segments.ts";
import { Configr } from "../../perf/trace-info.ts";

/** The part of a segment that a piece owns. */
export interface Span {
  segment: number;
  origin: number;
  size: number;
}

/** A few megabytes of trace that one worker decodes on its own. */
export interface Piece {
  index: number;
  spans: Span[];
  size: number;
}

const PIECES_OF_LONG_CAPTURE = 48;

/**
 * Trace is denser than samples, and both sizes take a worker about ten milliseconds. A long capture has larger
 * pieces, because each costs a read, a message and a merge.
 */
export function defaultPieceBytes({ trace, traceBytes }: Recording): number {
  const least = trace?.kind === "spe" ? 8 << 20 : 2 << 20;
  return traceBytes > PIECES_OF_LONG_CAPTURE * least ? 2 * least : least;
}

const MANY_SEGMENTS = 32;

/**
 * Samples span at least the time in which the middle half of their segments were closed. Bins that are a
 * 2,048th of that would be merged anyway, so a piece need make none finer.
 */
export function minShiftOf({ segments, trace, timed }: Recording): number {
  if (trace?.kind !== "spe" || !timed || segments.length < MANY_SEGMENTS) return 0;
  const [early, late] = [0.25, 0.75].map((share) => segments[Math.floor(share * segments.length)].time);
  return Math.max(0, (late - early).toString(2).length - 12);
}

/** Packs the segments, in the order of their times. The plan depends on the file alone. */
export function planPieces({ segments, trace }: Recording, pieceBytes: number): Piece[] {
  // What speculative trace commits, and what a return stack holds, can depend on packets before an entry point.
  // ETMv3 and PTM are left to OpenCSD whole.
  const canCut = !trace?.units.some(
    (unit) => unit.etmidr || unit.idr8 || unit.configr & Configr.RETURN_STACK,
  );
  const limit = Math.ceil(pieceBytes / FRAME_BYTES) * FRAME_BYTES;
  const pieces: Piece[] = [];
  let open: Piece | undefined;
  segments.forEach(({ size }, segment) => {
    if (open && open.size + size > limit && open.size >= limit / 2) open = undefined;
    for (let origin = 0; origin < size;) {
      if (!open) pieces.push((open = { index: pieces.length, spans: [], size: 0 }));
      const room = Math.ceil((limit - open.size) / FRAME_BYTES) * FRAME_BYTES;
      const owned = canCut ? Math.min(size - origin, room) : size;
      open.spans.push({ segment, origin, size: owned });
      open.size += owned;
      origin += owned;
      if (open.size >= limit) open = undefined;
    }
  });
  return pieces;
}
