import { type ByteSource, readRange } from "./source.ts";

const SAMPLE_BYTES = 8 << 10;
const [FNV_BASIS, FNV_PRIME] = [0xcbf29ce484222325n, 0x100000001b3n];

/** FNV-1a of the size and of the file's start, middle and end. Links hold it, so it can never change. */
export async function fingerprintOf(source: ByteSource): Promise<string> {
  const offsets = [0, Math.floor(source.size / 2), Math.max(0, source.size - SAMPLE_BYTES)];
  const samples = await Promise.all(offsets.map((offset) => readRange(source, offset, SAMPLE_BYTES)));
  let hash = FNV_BASIS;
  for (const bytes of [new TextEncoder().encode(String(source.size)), ...samples])
    for (const byte of bytes) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * FNV_PRIME);
  return hash.toString(16).padStart(16, "0");
}
