// Collects what went wrong while the trace was decoded, and what became of its bytes. The log has one entry
// for each piece, the few megabytes of trace that one worker decodes. The scanner, which runs all passes over
// the trace, adds the entries, and the report of the capture's problems is made from their sum.
//
// A gap is a place at which trace could not be decoded. An image is a mapped binary or anonymous region.

import { getOrAdd, sum } from "../../base/collections.ts";
import { GAP_KINDS, type GapKind } from "../../core/enums.ts";
import type { PieceResult } from "../../core/module.ts";
import type { PieceTotals } from "./piece-source.ts";

/** How often trace could not be decoded for one reason. */
export interface Gap {
  kind: GapKind;
  /** The ID of the image in which the gaps lie or, for the kind "unknown-trace-id", the trace ID. */
  image: number;
  /** The number of gaps or, for the kind "unknown-trace-id", of bytes. */
  count: number;
}

/** How many bytes the trace units wrote, and how many of those were decoded, lost in gaps, or padding. */
export type ByteCounts = Record<keyof PieceResult["bytes"], number>;

/**
 * The health of one piece, or of several together. Of the inherited fields, `decoded` counts instructions or
 * samples, unlike `bytes.decoded`. `speculative` and `threadless` count those samples whose operation did not
 * retire, and whose thread is unknown.
 */
export interface TraceHealth extends PieceTotals {
  gaps: Gap[];
  /** The IDs of the images that the trace has touched, in ascending order. */
  images: number[];
  bytes: ByteCounts;
  /** How many of the pieces were decoded without a filter. */
  wholePieces: number;
}

function byteCounts(countOf: (name: keyof ByteCounts) => number): ByteCounts {
  return {
    written: countOf("written"),
    decoded: countOf("decoded"),
    lost: countOf("lost"),
    padding: countOf("padding"),
  };
}

export class HealthLog {
  /** `pieces` has the entries by the index of the piece. */
  constructor(readonly pieces = new Map<number, TraceHealth>()) {}

  /**
   * Whether the piece's entry is from decoding it without a filter, to which another pass can add nothing.
   */
  hasWhole(pieceIndex: number): boolean {
    return Boolean(this.pieces.get(pieceIndex)?.wholePieces);
  }

  /** `isWhole` says that the piece was decoded without a filter. */
  record(pieceIndex: number, result: PieceResult, totals: PieceTotals, isWhole: boolean): void {
    const { kind, image, count } = result.gaps;
    this.pieces.set(pieceIndex, {
      ...totals,
      gaps: Array.from(count, (_, row) => ({
        kind: GAP_KINDS[kind[row]],
        image: image[row],
        count: count[row],
      })),
      images: [...result.images],
      // `result.bytes` is a table with a single row.
      bytes: byteCounts((name) => result.bytes[name][0]),
      wholePieces: Number(isWhole),
    });
  }

  /** Forgets the pieces that touched any of these images, and returns the indexes of the pieces. */
  invalidate(images: ReadonlySet<number>): number[] {
    const stale = [...this.pieces]
      .filter(([, piece]) => piece.images.some((image) => images.has(image)))
      .map(([index]) => index);
    for (const index of stale) this.pieces.delete(index);
    return stale;
  }

  total(): TraceHealth {
    const pieces = [...this.pieces.values()];
    const gaps = new Map<string, Gap>();
    for (const gap of pieces.flatMap((piece) => piece.gaps)) {
      const merged = getOrAdd(gaps, `${gap.kind} ${gap.image}`, () => ({ ...gap, count: 0 }));
      merged.count += gap.count;
    }
    return {
      gaps: [...gaps.values()],
      images: [...new Set(pieces.flatMap(({ images }) => images))].sort((a, b) => a - b),
      decoded: sum(pieces.map(({ decoded }) => decoded)),
      speculative: sum(pieces.map(({ speculative }) => speculative)),
      hasTimestamps: pieces.some(({ hasTimestamps }) => hasTimestamps),
      namesThreads: pieces.some(({ namesThreads }) => namesThreads),
      threadless: sum(pieces.map(({ threadless }) => threadless)),
      bytes: byteCounts((name) => sum(pieces.map(({ bytes }) => bytes[name]))),
      wholePieces: sum(pieces.map(({ wholePieces }) => wholePieces)),
    };
  }
}
