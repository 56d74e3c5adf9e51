import type { Extent } from "../base/interval.ts";
import type { ByteSource } from "../io/byte-source.ts";

/** Of an AUXTRACE record, without its trace. */
const RECORD_BYTES = 48;
/** Few recordings have more than this of other records between two buffers. */
const WINDOW_BYTES = 16 << 10;
const WINDOWS_AT_ONCE = 128;

/**
 * Only the record of one buffer says where the next records are, so finding them takes a read for each buffer, one
 * after the other. But perf lists where those records lie, and so what comes before many of them is fetched at once.
 * The list is a mere hint: whatever is in it, the bytes are the file's.
 */
export class AuxtracePrefetcher {
  private readonly ends: number[];
  private next = 0;
  private readonly windows = new Map<number, Uint8Array>();

  constructor(
    private readonly source: ByteSource,
    records: readonly number[],
    until: number,
  ) {
    const ends = new Set(source.gatherInto ? records.map((offset) => offset + RECORD_BYTES) : []);
    this.ends = [...ends].filter((end) => end <= until).sort((a, b) => a - b);
  }

  /** From `offset` to the end of the next listed record, if that is near. Offsets must come in order. */
  async from(offset: number): Promise<Uint8Array | undefined> {
    while (this.ends[this.next] <= offset) this.next++;
    const end = this.ends.at(this.next);
    if (end === undefined || end - offset > WINDOW_BYTES) return undefined;
    if (!this.windows.has(end)) await this.fetch();
    return this.windows.get(end)?.subarray(offset - end);
  }

  private async fetch(): Promise<void> {
    const extents = this.ends
      .slice(this.next, this.next + WINDOWS_AT_ONCE)
      .map((end): Extent => ({ offset: Math.max(0, end - WINDOW_BYTES), size: Math.min(end, WINDOW_BYTES) }));
    const bytes = new Uint8Array(extents.reduce((sum, { size }) => sum + size, 0));
    await this.source.gatherInto?.(extents, bytes);
    this.windows.clear();
    let at = 0;
    for (const { offset, size } of extents) this.windows.set(offset + size, bytes.subarray(at, (at += size)));
  }
}
