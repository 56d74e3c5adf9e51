import { type ByteSource, readRange } from "../io/byte-source.ts";

interface Extent {
  offset: number;
  size: number;
}

const WINDOW_BYTES = 4 << 20;
/** Equal runs shorter than this could be chance. */
const [MIN_PROOF, MAX_PROOF] = [64, 16 << 10];

/** How many bytes at the start of a snapshot of a ring buffer were the end of the snapshot before. */
export async function repeatedBytes(source: ByteSource, before: Extent, next: Extent): Promise<number> {
  const head = await readRange(source, next.offset, Math.min(next.size, MAX_PROOF));
  // Padding would match anywhere.
  const mark = head.findIndex(Boolean);
  if (mark < 0) return 0;
  for (let from = Math.max(0, before.size - next.size); from < before.size; from += WINDOW_BYTES) {
    const bytes = await readRange(
      source,
      before.offset + from,
      Math.min(WINDOW_BYTES + MAX_PROOF, before.size - from),
    );
    const last = Math.min(WINDOW_BYTES - 1, bytes.length - mark - MIN_PROOF);
    for (let at = 0; at <= last; at++) {
      if (bytes[at + mark] !== head[mark]) continue;
      const proof = bytes.subarray(at, at + head.length);
      if (proof.every((byte, n) => byte === head[n])) return before.size - from - at;
    }
  }
  return 0;
}
