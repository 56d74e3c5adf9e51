import { getOrAdd, sum } from "../collections.ts";
import { isEtm, type PieceResult } from "../core.ts";
import { GAP_KINDS, type GapKind } from "../enums.ts";

export interface Gap {
  kind: GapKind;
  image: number;
  count: number;
}

export interface TraceHealth {
  gaps: Gap[];
  /** Those that the trace has touched, in order. */
  images: number[];
  /** Instructions or samples. */
  decoded: number;
  /** Whether there were timestamps that can be used. */
  dated: boolean;
  /** How many pieces have been seen without a filter. */
  wholePieces: number;
}

export function isDated(result: PieceResult): boolean {
  return isEtm(result) ? result.stays.began.some(Boolean) : result.lanes.dated.some(Boolean);
}

/** What decoding has met so far, whichever query it was for. */
export class HealthLog {
  constructor(readonly pieces = new Map<number, TraceHealth>()) {}

  note(piece: number, result: PieceResult, whole: boolean): void {
    if (this.pieces.get(piece)?.wholePieces) return;
    const { kind, image, count } = result.gaps;
    this.pieces.set(piece, {
      gaps: Array.from(count, (_, row) => ({
        kind: GAP_KINDS[kind[row]],
        image: image[row],
        count: count[row],
      })),
      images: [...result.images],
      decoded: sum(isEtm(result) ? result.stays.executed : result.lanes.samples),
      dated: isDated(result),
      wholePieces: Number(whole),
    });
  }

  /** Forgets the pieces that touched any of these images, and returns them. */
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
      getOrAdd(gaps, `${gap.kind} ${gap.image}`, () => ({ ...gap, count: 0 })).count += gap.count;
    }
    return {
      gaps: [...gaps.values()],
      images: [...new Set(pieces.flatMap(({ images }) => images))].sort((a, b) => a - b),
      decoded: sum(pieces.map(({ decoded }) => decoded)),
      dated: pieces.some(({ dated }) => dated),
      wholePieces: sum(pieces.map(({ wholePieces }) => wholePieces)),
    };
  }
}
