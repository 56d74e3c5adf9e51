// Reads the code of a binary by its file offsets, for the disassembler. The file is read in chunks, of which a
// limited number is kept, so that a huge binary need not fit into memory.

import { getOrAdd } from "../base/collections.ts";
import { type ByteSource, readRange } from "../io/byte-source.ts";

const CHUNK_BYTES = 64 << 10;
const MAX_CACHED_CHUNKS = 512;

export class OpcodeReader {
  /** The cached chunks, by their file offsets. */
  private readonly chunks = new Map<number, Promise<Uint8Array>>();

  constructor(private readonly file: ByteSource) {}

  /** Returns the bytes from `from` up to `until`, or fewer if the file ends before that. */
  async read(from: number, until: number): Promise<Uint8Array> {
    const chunkStart = from - (from % CHUNK_BYTES);
    const spansChunks = until > chunkStart + CHUNK_BYTES;
    if (spansChunks) return readRange(this.file, from, until - from);
    if (this.chunks.size > MAX_CACHED_CHUNKS) this.chunks.clear();
    const chunk = await getOrAdd(this.chunks, chunkStart, () =>
      readRange(this.file, chunkStart, CHUNK_BYTES),
    );
    return chunk.subarray(from - chunkStart, until - chunkStart);
  }
}
