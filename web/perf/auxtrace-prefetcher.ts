// Speeds up the indexing of a perf.data in a browser, where every read is a call to another process.
//
// Each AUXTRACE record is followed by a buffer of trace, and only that record says where the next records
// begin. So a plain pass takes one read for each buffer, one after the other. But perf lists the offsets of
// the AUXTRACE records in HEADER_AUXTRACE, so the bytes before many of them can be fetched at once. The list
// is only a hint: a wrong list costs time, and never changes the records that are found.

import { sum } from "../base/collections.ts";
import type { Extent } from "../base/interval.ts";
import type { ByteSource } from "../io/byte-source.ts";

/** The size of `struct perf_record_auxtrace`, which does not include the trace. */
const AUXTRACE_RECORD_BYTES = 48;
/**
 * A window is this many bytes before the end of an AUXTRACE record. It is meant to hold all records since the
 * previous trace buffer, and few captures have more bytes than this between two buffers.
 */
const WINDOW_BYTES = 16 << 10;
const WINDOWS_PER_FETCH = 128;

export class AuxtracePrefetcher {
  /** The file offsets at which the listed AUXTRACE records end, in ascending order. */
  private readonly recordEnds: number[];
  /** The index in `recordEnds` of the first record that has not been passed. */
  private nextIndex = 0;
  private readonly windowsByEnd = new Map<number, Uint8Array>();

  constructor(
    private readonly source: ByteSource,
    auxtraceOffsets: readonly number[],
    dataEnd: number,
  ) {
    // A source that cannot read several extents at once gains nothing from prefetching.
    const offsets = source.readExtentsInto ? auxtraceOffsets : [];
    const ends = new Set(offsets.map((offset) => offset + AUXTRACE_RECORD_BYTES));
    this.recordEnds = [...ends].filter((end) => end <= dataEnd).sort((a, b) => a - b);
  }

  /**
   * Returns the bytes from `offset` to the end of the next listed record, or undefined if that is more than a
   * window away. Successive calls must have ascending offsets.
   */
  async readToNextAuxtrace(offset: number): Promise<Uint8Array | undefined> {
    while (this.recordEnds[this.nextIndex] <= offset) this.nextIndex++;
    const end = this.recordEnds.at(this.nextIndex);
    if (end === undefined || end - offset > WINDOW_BYTES) return undefined;
    if (!this.windowsByEnd.has(end)) await this.fetchNextWindows();
    const wantedBytes = end - offset;
    return this.windowsByEnd.get(end)?.subarray(-wantedBytes);
  }

  private async fetchNextWindows(): Promise<void> {
    const windows = this.recordEnds
      .slice(this.nextIndex, this.nextIndex + WINDOWS_PER_FETCH)
      .map((end): Extent => ({ offset: Math.max(0, end - WINDOW_BYTES), size: Math.min(end, WINDOW_BYTES) }));
    const bytes = new Uint8Array(sum(windows.map(({ size }) => size)));
    await this.source.readExtentsInto?.(windows, bytes);

    this.windowsByEnd.clear();
    let start = 0;
    for (const { offset, size } of windows) {
      this.windowsByEnd.set(offset + size, bytes.subarray(start, start + size));
      start += size;
    }
  }
}
