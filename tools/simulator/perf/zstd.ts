import { ByteWriter } from "../bytes.ts";

const MAGIC = 0xfd2fb528;
/** No content size, checksum or dictionary. */
const FRAME_DESCRIPTOR = 0;
const WINDOW_128_KIB = 7 << 3;
const MAX_BLOCK_BYTES = 1 << 17;

/** One zstd frame that is flushed and never closed, as perf writes it. Its blocks are raw (RFC 8878). */
export class OpenZstdFrame {
  private started = false;

  flush(data: Uint8Array): Buffer {
    const out = new ByteWriter();
    if (!this.started) out.integer(MAGIC, 4).byte(FRAME_DESCRIPTOR).byte(WINDOW_128_KIB);
    this.started = true;
    for (let at = 0; at < data.length; at += MAX_BLOCK_BYTES) {
      const block = data.subarray(at, at + MAX_BLOCK_BYTES);
      out.integer(block.length << 3, 3).bytes(block);
    }
    return out.view();
  }
}
