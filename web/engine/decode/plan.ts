// Divides the data of a source into pieces of a few megabytes, so that several workers can decode it at once.
// The input is a list of segments, each of which is the trace of one AUX record, or a run of records with
// ordinary samples. Small segments are packed together, and large segments are cut. The plan never depends on
// the number of workers.

import type { Extent } from "../../base/interval.ts";
import { FRAME_BYTES } from "../../perf/segments.ts";

/** The part of one segment that belongs to one piece. */
export interface Span {
  /** An index into the source's segments. */
  segment: number;
  /** Where the span starts, in bytes from the start of the segment. */
  offsetInSegment: number;
  size: number;
}

/** A few megabytes of trace that one worker decodes on its own. */
export interface Piece {
  index: number;
  spans: Span[];
  /** The sum of the sizes of the spans. */
  size: number;
}

/** A capture counts as long if it would have more than this many pieces of the usual size. */
const MIN_PIECES_OF_LONG_CAPTURE = 48;

/** A long capture gets pieces of twice the usual size, as each piece costs a read, a message and a merge. */
export function pieceBytesFor(totalBytes: number, usualBytes: number): number {
  return totalBytes > MIN_PIECES_OF_LONG_CAPTURE * usualBytes ? 2 * usualBytes : usualBytes;
}

/** Segments are cut only between the 16-byte frames of the CoreSight formatter. */
function roundUpToFrames(bytes: number): number {
  return Math.ceil(bytes / FRAME_BYTES) * FRAME_BYTES;
}

/**
 * The pieces are in the order of the segments. Unless `canCutSegments`, each segment stays whole, even if its
 * piece then exceeds `pieceBytes`.
 */
export function planPieces(
  segments: readonly Extent[],
  pieceBytes: number,
  canCutSegments: boolean,
): Piece[] {
  const maxSize = roundUpToFrames(pieceBytes);
  const pieces: Piece[] = [];
  let unfinished: Piece | undefined;
  segments.forEach(({ size: segmentSize }, segment) => {
    // If the segment does not fit and the piece is at least half full, ending the piece saves a cut.
    if (unfinished && unfinished.size + segmentSize > maxSize && unfinished.size >= maxSize / 2) {
      unfinished = undefined;
    }
    let offsetInSegment = 0;
    while (offsetInSegment < segmentSize) {
      if (!unfinished) {
        unfinished = { index: pieces.length, spans: [], size: 0 };
        pieces.push(unfinished);
      }
      const room = roundUpToFrames(maxSize - unfinished.size);
      const size = canCutSegments ? Math.min(segmentSize - offsetInSegment, room) : segmentSize;
      unfinished.spans.push({ segment, offsetInSegment, size });
      unfinished.size += size;
      offsetInSegment += size;
      if (unfinished.size >= maxSize) unfinished = undefined;
    }
  });
  return pieces;
}
