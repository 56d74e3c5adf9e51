import { getOrAdd, sum } from "../../base/collections.ts";
import { GAP_KINDS, type GapKind } from "../../core/enums.ts";
import { isEtm, type PieceResult } from "../../core/module.ts";

export interface Gap {
  kind: GapKind;
  /** For an unknown trace ID, that ID. */
  image: number;
  count: number;
}

export type ByteCounts = Record<keyof PieceResult["bytes"], number>;

function byteCounts(countOf: (name: keyof ByteCounts) => number): ByteCounts {
  return {
    written: countOf("written"),
    decoded: countOf("decoded"),
    lost: countOf("lost"),
    padding: countOf("padding"),
  };
}

export interface TraceHealth {
  gaps: Gap[];
  /** Those that the trace has touched, in order. */
  images: number[];
  /** Instructions or samples. */
  decoded: number;
  /** The SPE samples among those whose operation did not retire. */
  speculative: number;
  /** Whether there were timestamps that can be used. */
  dated: boolean;
  /** Whether any context packet of instruction trace names a thread, and how many samples have none. */
  namesThreads: boolean;
  threadless: number;
  bytes: ByteCounts;
  /** How many pieces have been seen without a filter. */
  wholePieces: number;
}

export function isDated(result: PieceResult): boolean {
  return isEtm(result) ? result.slices.began.some(Boolean) : result.threads.dated.some(Boolean);
}

/** What decoding has met so far, whichever query it was for. */
export class HealthLog {
  constructor(readonly pieces = new Map<number, TraceHealth>()) {}

  note(piece: number, result: PieceResult, whole: boolean): void {
    if (this.pieces.get(piece)?.wholePieces) return;
    const { kind, image, count } = result.gaps;
    const speculative = isEtm(result) ? 0 : sum(result.threads.speculative);
    this.pieces.set(piece, {
      gaps: Array.from(count, (_, row) => ({
        kind: GAP_KINDS[kind[row]],
        image: image[row],
        count: count[row],
      })),
      images: [...result.images],
      decoded: sum(isEtm(result) ? result.slices.executed : result.threads.samples) + speculative,
      speculative,
      dated: isDated(result),
      namesThreads: isEtm(result) && result.namesThreads,
      threadless: isEtm(result)
        ? 0
        : sum(result.threads.samples.filter((_, row) => result.threads.tid[row] < 0)),
      bytes: byteCounts((name) => result.bytes[name][0]),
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
      speculative: sum(pieces.map(({ speculative }) => speculative)),
      dated: pieces.some(({ dated }) => dated),
      namesThreads: pieces.some(({ namesThreads }) => namesThreads),
      threadless: sum(pieces.map(({ threadless }) => threadless)),
      bytes: byteCounts((name) => sum(pieces.map(({ bytes }) => bytes[name]))),
      wholePieces: sum(pieces.map(({ wholePieces }) => wholePieces)),
    };
  }
}
