// Reads AArch64 instructions from a binary by their file offsets, for the disassembler. The file is read in
// chunks, of which a limited number is kept, so that a huge binary need not fit into memory.

import { getOrAdd } from "../base/collections.ts";
import { type ByteSource, readRange } from "../io/byte-source.ts";

export const INSTRUCTION_BYTES = 4;
const CHUNK_BYTES = 64 << 10;
const MAX_CACHED_CHUNKS = 512;

export class OpcodeReader {
  /** The cached chunks, by their file offsets. */
  private readonly chunks = new Map<number, Promise<DataView>>();

  constructor(private readonly file: ByteSource) {}

  /** Returns undefined for an offset that is misaligned or beyond the end of the file. */
  async opcodeAt(offset: number): Promise<number | undefined> {
    if (offset % INSTRUCTION_BYTES !== 0 || offset + INSTRUCTION_BYTES > this.file.size) return undefined;
    if (this.chunks.size > MAX_CACHED_CHUNKS) this.chunks.clear();
    const chunkStart = offset - (offset % CHUNK_BYTES);
    const chunk = await getOrAdd(this.chunks, chunkStart, () => this.readChunk(chunkStart));
    return chunk.getUint32(offset - chunkStart, true);
  }

  private async readChunk(start: number): Promise<DataView> {
    const bytes = await readRange(this.file, start, CHUNK_BYTES);
    return new DataView(bytes.buffer);
  }
}
