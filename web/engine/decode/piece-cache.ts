// Keeps the results of decoding the pieces of a trace, within a budget of memory. A piece is the few
// megabytes of trace that one worker decodes on its own. When the user selects a range of time, the results
// of the pieces that lie wholly inside it come from here, and only the pieces at its edges are decoded again.

import { sum } from "../../base/collections.ts";
import { transferableBuffers } from "../../core/columns.ts";
import type { PieceResult } from "../../core/module.ts";

const MAX_BYTES = 256 << 20;

/** The result of decoding a whole piece, without a filter. */
export interface CachedPiece {
  result: PieceResult;
  /** Whether the result has the optional data for call stacks, and for the timeline. */
  hasStacks: boolean;
  hasTimeline: boolean;
}

export class PieceCache {
  private readonly entries = new Map<number, CachedPiece & { bytes: number }>();
  private totalBytes = 0;

  get(pieceIndex: number): CachedPiece | undefined {
    return this.entries.get(pieceIndex);
  }

  /**
   * A full cache stores nothing more. Every query visits the pieces in the same order, so evicting the oldest
   * entry would always remove the entry that the next query needs first.
   */
  set(pieceIndex: number, cached: CachedPiece): void {
    this.delete(pieceIndex);
    const bytes = sum(transferableBuffers(cached.result).map(({ byteLength }) => byteLength));
    if (this.totalBytes + bytes > MAX_BYTES) return;
    this.entries.set(pieceIndex, { ...cached, bytes });
    this.totalBytes += bytes;
  }

  delete(pieceIndex: number): void {
    this.totalBytes -= this.entries.get(pieceIndex)?.bytes ?? 0;
    this.entries.delete(pieceIndex);
  }
}
