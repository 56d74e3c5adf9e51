import type { Extent } from "../base/interval.ts";

type Gather = (extents: readonly Extent[], target: Uint8Array) => Promise<void>;

const BLOCK_BYTES = 128 << 10;
const MAX_BLOCKS = 640;
/** With fewer extents, or larger ones, reading them as they are is cheaper. */
const [MANY_EXTENTS, SMALL_BYTES] = [32, BLOCK_BYTES / 4];

/**
 * Each slice of a Blob is a call to another process. A piece of a machine with hundreds of CPUs has a little of
 * each CPU's buffer, and the next piece has what follows. So those are read in blocks, which are kept for a while.
 */
export function readingAhead(size: number, gather: Gather): Gather {
  const kept = new Map<number, Uint8Array>();
  const blocksOf = ({ offset, size: length }: Extent): number[] => {
    const first = Math.floor(offset / BLOCK_BYTES);
    return Array.from({ length: Math.ceil((offset + length) / BLOCK_BYTES) - first }, (_, n) => first + n);
  };
  return async (extents, target) => {
    const isScattered = extents.length >= MANY_EXTENTS && target.length <= extents.length * SMALL_BYTES;
    const wanted = isScattered ? [...new Set(extents.flatMap(blocksOf))] : [];
    if (!isScattered || wanted.length > MAX_BLOCKS) return gather(extents, target);

    const missing = wanted.filter((block) => !kept.has(block));
    const reads = missing.map((block) => ({
      offset: block * BLOCK_BYTES,
      size: Math.min(BLOCK_BYTES, size - block * BLOCK_BYTES),
    }));
    const bytes = new Uint8Array(reads.reduce((sum, read) => sum + read.size, 0));
    if (reads.length) await gather(reads, bytes);
    let at = 0;
    missing.forEach((block, n) => kept.set(block, bytes.slice(at, (at += reads[n].size))));

    at = 0;
    for (const extent of extents) {
      for (const block of blocksOf(extent)) {
        const [own, start] = [kept.get(block)!, extent.offset - block * BLOCK_BYTES];
        const part = own.subarray(Math.max(0, start), start + extent.size);
        target.set(part, at);
        at += part.length;
        // It is now the newest.
        kept.delete(block);
        kept.set(block, own);
      }
    }
    for (const block of kept.keys()) if (kept.size > MAX_BLOCKS) kept.delete(block);
  };
}
