// A cache that turns many small, scattered reads of a file into fewer large reads. The workers that decode
// trace use it in browsers, where each range that is read from a Blob has a high fixed cost.
//
// A worker decodes a few megabytes of trace at a time. On a machine with hundreds of CPUs, those megabytes
// consist of a little of each CPU's buffer, and the next megabytes are the bytes that follow in each buffer.
// So such reads are widened to aligned blocks of 128 KiB, and the most recently used blocks are kept.

import { sum } from "../base/collections.ts";
import type { Extent } from "../base/interval.ts";

/** Reads several extents (ranges of the file), and puts their bytes into `target` one after the other. */
type ExtentReader = (extents: readonly Extent[], target: Uint8Array) => Promise<void>;

const BLOCK_BYTES = 128 << 10;
const MAX_CACHED_BLOCKS = 640;
// A read goes through the cache only if it has at least this many extents, of at most this mean size.
// Otherwise, reading the extents directly is cheaper.
const MIN_SCATTERED_EXTENTS = 32;
const MAX_MEAN_EXTENT_BYTES = BLOCK_BYTES / 4;

/** Returns the numbers of the blocks that an extent touches. */
function blocksOf({ offset, size }: Extent): number[] {
  const first = Math.floor(offset / BLOCK_BYTES);
  const end = Math.ceil((offset + size) / BLOCK_BYTES);
  return Array.from({ length: end - first }, (_, n) => first + n);
}

/** Wraps the reader of a file of `fileSize` bytes in the cache. */
export function withReadAhead(fileSize: number, readExtents: ExtentReader): ExtentReader {
  /** The blocks by their numbers, from the least to the most recently used. */
  const cache = new Map<number, Uint8Array>();

  async function loadBlocks(blocks: number[]): Promise<void> {
    const extents = blocks.map((block): Extent => {
      const offset = block * BLOCK_BYTES;
      return { offset, size: Math.min(BLOCK_BYTES, fileSize - offset) };
    });
    const bytes = new Uint8Array(sum(extents.map(({ size }) => size)));
    await readExtents(extents, bytes);
    let start = 0;
    for (const [index, { size }] of extents.entries()) {
      cache.set(blocks[index], bytes.slice(start, start + size));
      start += size;
    }
  }

  /** Returns a cached block, and moves it to the end of the Map's order, as the most recently used. */
  function useBlock(block: number): Uint8Array {
    const bytes = cache.get(block)!;
    cache.delete(block);
    cache.set(block, bytes);
    return bytes;
  }

  function copyFromCache(extents: readonly Extent[], target: Uint8Array): void {
    let filled = 0;
    for (const extent of extents) {
      for (const block of blocksOf(extent)) {
        // `start` is the extent's offset from the start of the block. It is negative in all but the extent's
        // first block.
        const start = extent.offset - block * BLOCK_BYTES;
        const part = useBlock(block).subarray(Math.max(0, start), start + extent.size);
        target.set(part, filled);
        filled += part.length;
      }
    }
  }

  return async (extents, target) => {
    const isScattered =
      extents.length >= MIN_SCATTERED_EXTENTS && target.length <= extents.length * MAX_MEAN_EXTENT_BYTES;
    const blocks = isScattered ? [...new Set(extents.flatMap(blocksOf))] : [];
    if (!isScattered || blocks.length > MAX_CACHED_BLOCKS) {
      await readExtents(extents, target);
      return;
    }

    const missing = blocks.filter((block) => !cache.has(block));
    if (missing.length) await loadBlocks(missing);
    copyFromCache(extents, target);
    for (const oldest of cache.keys()) {
      if (cache.size > MAX_CACHED_BLOCKS) cache.delete(oldest);
    }
  };
}
