// Reads the bytes of one piece (the few megabytes of trace that one worker decodes) from the file into the
// input buffer of the worker's decoder. A piece is made of spans, each a part of the trace of one AUX record.
// There can be thousands of small spans, so spans that lie close together in the file are fetched by one
// read.
//
// For each span, `spans` has its file `offset`, its `size`, and as `limit` the file offset at which its AUX
// record's trace ends.

import type { Extent } from "../../base/interval.ts";
import type { Decoder } from "../../core/module.ts";
import type { ByteSource } from "../../io/byte-source.ts";
import type { SpanColumns } from "./setup.ts";

/**
 * A decoder reads past a span's end, up to where the next piece can start. This many bytes mostly suffice.
 */
const OVERRUN_BYTES = 32 << 10;
/** One read skips at most this many unwanted bytes between two spans. */
const MAX_SKIPPED_BYTES = 4 << 10;
/**
 * The skipped bytes are also limited to this many times the next span's size, which matters for tiny spans.
 */
const MAX_SKIPPED_FACTOR = 4;
/** At most this much of a span is in memory at once. The rest is streamed. */
const MAX_WINDOW_BYTES = 16 << 20;
/**
 * When a decoder wants more of a span than was loaded, at least this much is read, up to the span's `limit`.
 */
const MIN_FURTHER_READ_BYTES = 256 << 10;

/** A span of at least this size is worth a read of its own, where reads are cheap. */
const MIN_SEPARATE_READ_BYTES = 64 << 10;

/** A range of the file to read. */
interface Read extends Extent {
  /** The offset in the decoder's input at which the bytes go. */
  at: number;
}

export class PieceReader {
  /**
   * For each span, where `load` has put its bytes in the decoder's input, and how many. The size includes
   * bytes past the span's end, and is 0 for a span that is left to `more`.
   */
  readonly starts: Uint32Array;
  readonly sizes: Uint32Array;
  private loadedBytes = 0;

  /**
   * With `readsJustInTime`, large spans are left to `more`, so that the decoder finds each in the CPU's
   * cache. That suits a decoder that does little with each byte.
   */
  constructor(
    private readonly source: ByteSource,
    private readonly decoder: Decoder,
    private readonly spans: SpanColumns,
    private readonly readsJustInTime: boolean,
  ) {
    this.starts = new Uint32Array(spans.size.length);
    this.sizes = new Uint32Array(spans.size.length);
  }

  /** Reads the start of every span. For most spans, the decoder will want no more than that. */
  async load(): Promise<void> {
    const reads = this.planReads();
    // `input(size)` returns a view of the decoder's buffer, which keeps its contents when it has to grow.
    const input = this.decoder.input(this.loadedBytes);
    // Some kinds of file can fetch many ranges in one call.
    if (this.source.readExtentsInto && reads.length > 0) return this.source.readExtentsInto(reads, input);
    await Promise.all(
      reads.map(({ offset, size, at }) => this.source.readInto(offset, input.subarray(at, at + size))),
    );
  }

  /**
   * Reads what follows the first `doneBytes` of a span. The bytes go after all that `load` has read, and
   * overwrite the bytes of the previous call. Returns their offset in the input, and their number.
   */
  async more(spanIndex: number, doneBytes: number): Promise<[at: number, size: number]> {
    const offset = this.spans.offset[spanIndex] + doneBytes;
    const wanted = Math.max(this.spans.size[spanIndex] - doneBytes, MIN_FURTHER_READ_BYTES);
    const size = Math.min(wanted, MAX_WINDOW_BYTES, this.spans.limit[spanIndex] - offset);
    await this.source.readInto(
      offset,
      this.decoder.input(this.loadedBytes + size).subarray(this.loadedBytes),
    );
    return [this.loadedBytes, size];
  }

  /** Merges spans that lie close together in the file into single reads, and fills `starts` and `sizes`. */
  private planReads(): Read[] {
    const { offset, size, limit } = this.spans;
    const spansInFileOrder = new Uint32Array(offset.length)
      .map((_, spanIndex) => spanIndex)
      .sort((a, b) => offset[a] - offset[b]);
    const reads: Read[] = [];
    // Only a source whose reads are costly, a browser's Blob, has `readExtentsInto`.
    const leavesLargeSpans = this.readsJustInTime && !this.source.readExtentsInto;
    for (const spanIndex of spansInFileOrder) {
      if (leavesLargeSpans && size[spanIndex] >= MIN_SEPARATE_READ_BYTES) continue;
      const maxSkipped = Math.min(MAX_SKIPPED_BYTES, MAX_SKIPPED_FACTOR * size[spanIndex]);
      let read = reads.at(-1);
      if (!read || offset[spanIndex] > read.offset + read.size + maxSkipped) {
        read = { offset: offset[spanIndex], size: 0, at: this.loadedBytes };
        reads.push(read);
      }
      const startInRead = offset[spanIndex] - read.offset;
      this.starts[spanIndex] = read.at + startInRead;
      this.sizes[spanIndex] = Math.min(
        size[spanIndex] + OVERRUN_BYTES,
        MAX_WINDOW_BYTES,
        limit[spanIndex] - offset[spanIndex],
      );
      read.size = Math.max(read.size, startInRead + this.sizes[spanIndex]);
      this.loadedBytes = read.at + read.size;
    }
    return reads;
  }
}
