// Reads the bytes of one piece of the trace from the file into the input buffer of a worker's decoder.
// A piece is made of spans, each a part of the trace of one AUX record. There can be thousands of small ones, so spans
// that lie close together in the file are fetched by one read.

import type { Decoder } from "../../core/module.ts";
import type { ByteSource } from "../../io/byte-source.ts";
import type { SpanColumns } from "./setup.ts";

/** A decoder reads past a span's end, up to where the next piece can start. That is rarely further than this. */
const OVERRUN_BYTES = 32 << 10;
/** One read skips at most so many unwanted bytes between two spans. */
const MAX_SKIPPED_BYTES = 4 << 10;
/** It also skips at most so many times the size of the next span, which bounds the waste for tiny spans. */
const MAX_SKIPPED_FACTOR = 4;
/** At most so much of a span is in memory at once. The rest is streamed. */
const MAX_WINDOW_BYTES = 16 << 20;
const MIN_FURTHER_READ_BYTES = 256 << 10;

interface Read {
  /** The position in the file. */
  offset: number;
  size: number;
  /** The position in the decoder's input. */
  at: number;
}

export class PieceReader {
  /** For each span, where `load` has put its bytes in the decoder's input, and how many. */
  readonly starts: Uint32Array;
  readonly sizes: Uint32Array;
  private loadedBytes = 0;

  constructor(
    private readonly source: ByteSource,
    private readonly decoder: Decoder,
    private readonly spans: SpanColumns,
  ) {
    this.starts = new Uint32Array(spans.size.length);
    this.sizes = new Uint32Array(spans.size.length);
  }

  /** Reads the start of every span, which for most is all that the decoder will want. */
  async load(): Promise<void> {
    const reads = this.planReads();
    const input = this.decoder.input(this.loadedBytes);
    if (this.source.readExtentsInto && reads.length > 0) return this.source.readExtentsInto(reads, input);
    await Promise.all(
      reads.map(({ offset, size, at }) => this.source.readInto(offset, input.subarray(at, at + size))),
    );
  }

  /** Reads what follows the first `doneBytes` of a span. Returns where that is in the input, and its size. */
  async more(span: number, doneBytes: number): Promise<[at: number, size: number]> {
    const offset = this.spans.offset[span] + doneBytes;
    const wanted = Math.max(this.spans.size[span] - doneBytes, MIN_FURTHER_READ_BYTES);
    const size = Math.min(wanted, MAX_WINDOW_BYTES, this.spans.limit[span] - offset);
    await this.source.readInto(
      offset,
      this.decoder.input(this.loadedBytes + size).subarray(this.loadedBytes),
    );
    return [this.loadedBytes, size];
  }

  /** Also fills `starts` and `sizes`. */
  private planReads(): Read[] {
    const { offset, size, limit } = this.spans;
    const spansInFileOrder = new Uint32Array(offset.length)
      .map((_, span) => span)
      .sort((a, b) => offset[a] - offset[b]);
    const reads: Read[] = [];
    for (const span of spansInFileOrder) {
      const maxSkipped = Math.min(MAX_SKIPPED_BYTES, MAX_SKIPPED_FACTOR * size[span]);
      let read = reads.at(-1);
      if (!read || offset[span] > read.offset + read.size + maxSkipped) {
        read = { offset: offset[span], size: 0, at: this.loadedBytes };
        reads.push(read);
      }
      const startInRead = offset[span] - read.offset;
      this.starts[span] = read.at + startInRead;
      this.sizes[span] = Math.min(size[span] + OVERRUN_BYTES, MAX_WINDOW_BYTES, limit[span] - offset[span]);
      read.size = Math.max(read.size, startInRead + this.sizes[span]);
      this.loadedBytes = read.at + read.size;
    }
    return reads;
  }
}
