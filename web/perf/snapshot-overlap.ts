// Finds how far two successive snapshots of a ring buffer overlap, so that no SPE sample is counted twice.
// In snapshot mode (`perf record -S`), perf copies the whole buffer each time, and its positions do not tell
// what is new. So this searches the earlier snapshot for the bytes with which the later one begins.

import type { Extent } from "../base/interval.ts";
import { type ByteSource, readRange } from "../io/byte-source.ts";

/** The earlier snapshot is searched in windows of this size, so that it need not be in memory at once. */
const WINDOW_BYTES = 4 << 20;
/** A shorter run of equal bytes could be chance. */
const MIN_MATCH_BYTES = 64;
/** At most this many bytes are compared. If they are equal, the rest is taken to be equal too. */
const MAX_MATCH_BYTES = 16 << 10;

/**
 * Returns how many bytes at the start of `later` repeat the end of `earlier`. Both are ranges of the file.
 */
export async function countRepeatedBytes(
  source: ByteSource,
  earlier: Extent,
  later: Extent,
): Promise<number> {
  const head = await readRange(source, later.offset, Math.min(later.size, MAX_MATCH_BYTES));
  // Padding is zeros, and would match anywhere.
  const firstNonZero = head.findIndex((byte) => byte !== 0);
  if (firstNonZero < 0) return 0;

  // The overlap cannot be longer than the later snapshot. The longest possible overlap is tried first.
  const searchStart = Math.max(0, earlier.size - later.size);
  for (let windowStart = searchStart; windowStart < earlier.size; windowStart += WINDOW_BYTES) {
    const bytesToEnd = earlier.size - windowStart;
    const readBytes = Math.min(WINDOW_BYTES + MAX_MATCH_BYTES, bytesToEnd);
    const bytes = await readRange(source, earlier.offset + windowStart, readBytes);
    // A match needs MIN_MATCH_BYTES after its leading zeros. The next window covers any later start.
    const lastStart = Math.min(WINDOW_BYTES - 1, bytes.length - firstNonZero - MIN_MATCH_BYTES);
    for (let start = 0; start <= lastStart; start++) {
      if (bytes[start + firstNonZero] !== head[firstNonZero]) continue;
      const candidate = bytes.subarray(start, start + head.length);
      if (candidate.every((byte, n) => byte === head[n])) return bytesToEnd - start;
    }
  }
  return 0;
}
