// Keeps what the workers made of the pieces of the trace, within a budget of memory.
// A summary of a selection then decodes only the pieces at its edges again.

import { sum } from "../../base/collections.ts";
import { transferableBuffers } from "../../core/columns.ts";
import type { PieceResult } from "../../core/module.ts";

const MAX_BYTES = 256 << 20;

/** The result of decoding a whole piece, without a filter. */
export interface CachedPiece {
  result: PieceResult;
  hasStacks: boolean;
  hasTimeline: boolean;
}

/** Pieces are named by their index. */
export class PieceCache {
  private readonly entries = new Map<number, CachedPiece & { bytes: number }>();
  private totalBytes = 0;

  get(piece: number): CachedPiece | undefined {
    return this.entries.get(piece);
  }

  /**
   * A full cache takes nothing more. Every query visits the pieces in the same order, so evicting the oldest entry
   * would always remove the one that the next query needs first.
   */
  set(piece: number, cached: CachedPiece): void {
    this.delete(piece);
    const bytes = sum(transferableBuffers(cached.result).map(({ byteLength }) => byteLength));
    if (this.totalBytes + bytes > MAX_BYTES) return;
    this.entries.set(piece, { ...cached, bytes });
    this.totalBytes += bytes;
  }

  delete(piece: number): void {
    this.totalBytes -= this.entries.get(piece)?.bytes ?? 0;
    this.entries.delete(piece);
  }
}
