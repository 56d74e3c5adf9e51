import type { Decoder } from "../../core/module.ts";
import type { ByteSource } from "../../io/byte-source.ts";
import type { SpanColumns } from "./setup.ts";

/** A decoder reads past a span's end up to the next entry point, which is rarely further than this. */
const OVERRUN_BYTES = 32 << 10;
/** Spans this close are fetched by one read. */
const NEAR_BYTES = 4 << 10;
/** What a span has beyond this is streamed. */
const WINDOW_BYTES = 16 << 20;

interface Read {
  offset: number;
  size: number;
  at: number;
}

/** Brings a piece's bytes into the decoder's input. */
export class PieceReader {
  /** For each span: where its bytes are in the input, and how many. */
  readonly starts: Uint32Array;
  readonly sizes: Uint32Array;
  private loaded = 0;

  constructor(
    private readonly source: ByteSource,
    private readonly decoder: Decoder,
    private readonly spans: SpanColumns,
  ) {
    [this.starts, this.sizes] = [new Uint32Array(spans.size.length), new Uint32Array(spans.size.length)];
  }

  async load(): Promise<void> {
    const { offset, size, limit } = this.spans;
    const reads: Read[] = [];
    for (const n of new Uint32Array(offset.length).map((_, n) => n).sort((a, b) => offset[a] - offset[b])) {
      this.sizes[n] = Math.min(size[n] + OVERRUN_BYTES, WINDOW_BYTES, limit[n] - offset[n]);
      let read = reads.at(-1);
      if (!read || offset[n] > read.offset + read.size + Math.min(NEAR_BYTES, 4 * size[n])) {
        reads.push((read = { offset: offset[n], size: 0, at: this.loaded }));
      }
      read.size = Math.max(read.size, offset[n] + this.sizes[n] - read.offset);
      this.starts[n] = read.at + offset[n] - read.offset;
      this.loaded = read.at + read.size;
    }
    const input = this.decoder.input(this.loaded);
    if (this.source.gatherInto && reads.length) return this.source.gatherInto(reads, input);
    await Promise.all(
      reads.map((read) => this.source.readInto(read.offset, input.subarray(read.at, read.at + read.size))),
    );
  }

  /** Reads what follows the first `done` bytes of a span. Returns where that is in the input, and its size. */
  async more(span: number, done: number): Promise<[at: number, size: number]> {
    const offset = this.spans.offset[span] + done;
    const wanted = Math.max(this.spans.size[span] - done, 8 * OVERRUN_BYTES);
    const size = Math.min(wanted, WINDOW_BYTES, this.spans.limit[span] - offset);
    await this.source.readInto(offset, this.decoder.input(this.loaded + size).subarray(this.loaded));
    return [this.loaded, size];
  }
}
