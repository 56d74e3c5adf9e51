import { type ByteSource, readRange } from "../io/byte-source.ts";

const SAMPLE_BYTES = 8 << 10;
/** In halves of 32 bits. The prime is 2^40 + 0x1b3. */
const [FNV_BASIS_HIGH, FNV_BASIS_LOW, FNV_PRIME_LOW] = [0xcbf29ce4, 0x84222325, 0x1b3];

/** FNV-1a of the size and of the file's start, middle and end. Links hold it, so it can never change. */
export async function fingerprintOf(source: ByteSource): Promise<string> {
  const offsets = [0, Math.floor(source.size / 2), Math.max(0, source.size - SAMPLE_BYTES)];
  const samples = await Promise.all(offsets.map((offset) => readRange(source, offset, SAMPLE_BYTES)));
  let [high, low] = [FNV_BASIS_HIGH, FNV_BASIS_LOW];
  for (const bytes of [new TextEncoder().encode(String(source.size)), ...samples]) {
    for (let at = 0; at < bytes.length; at++) {
      const mixed = (low ^ bytes[at]) >>> 0;
      const product = mixed * FNV_PRIME_LOW;
      high = (high * FNV_PRIME_LOW + (mixed << 8) + Math.floor(product / 2 ** 32)) >>> 0;
      low = product >>> 0;
    }
  }
  return [high, low].map((half) => half.toString(16).padStart(8, "0")).join("");
}
