// Wraps bytes in the Zstandard format (RFC 8878) without compressing them, for simulated captures of
// `perf record -z`.

import { ByteWriter } from "../bytes.ts";

const MAGIC = 0xfd2fb528;
/** This Frame_Header_Descriptor announces no content size, checksum or dictionary. */
const FRAME_DESCRIPTOR = 0;
/** This Window_Descriptor has the exponent 7, for a window of 2^(10 + 7) bytes. */
const WINDOW_128_KIB = 7 << 3;
const MAX_BLOCK_BYTES = 1 << 17;
const BLOCK_HEADER_BYTES = 3;
/** The bits below Block_Size stay zero, which means a Raw_Block that is not the last block. */
const BLOCK_SIZE_SHIFT = 3;

/** One zstd frame that is flushed and never closed, as perf writes it. */
export class OpenZstdFrame {
  private hasHeader = false;

  /** Returns the next bytes of the frame, which hold `data`. */
  flush(data: Uint8Array): Buffer {
    const out = new ByteWriter();
    if (!this.hasHeader) out.integer(MAGIC, 4).byte(FRAME_DESCRIPTOR).byte(WINDOW_128_KIB);
    this.hasHeader = true;
    for (let offset = 0; offset < data.length; offset += MAX_BLOCK_BYTES) {
      const block = data.subarray(offset, offset + MAX_BLOCK_BYTES);
      out.integer(block.length << BLOCK_SIZE_SHIFT, BLOCK_HEADER_BYTES).bytes(block);
    }
    return out.view();
  }
}
