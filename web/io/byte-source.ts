import { sum } from "../base/collections.ts";
import type { Extent } from "../base/interval.ts";

/** Files, URLs and members of archives are all read by ranges, and never whole. */
export interface ByteSource {
  readonly size: number;
  /** Fills `target`, which must lie within the source. */
  readInto(offset: number, target: Uint8Array): Promise<void>;
  /** Fills `target` with one extent after the other. For a source whose every read is dear. */
  gatherInto?: (extents: readonly Extent[], target: Uint8Array) => Promise<void>;
}

/** The result is shorter than `size` where the source ends first. */
export async function readRange(
  source: ByteSource,
  offset: number,
  size: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(Math.max(0, Math.min(size, source.size - offset)));
  if (bytes.length) await source.readInto(offset, bytes);
  return bytes;
}

const CHUNK_BYTES = 4 << 20;

export async function* chunksOf(
  source: ByteSource,
  from = 0,
  until = source.size,
): AsyncGenerator<Uint8Array<ArrayBuffer>, void> {
  for (let at = from; at < until; at += CHUNK_BYTES)
    yield await readRange(source, at, Math.min(CHUNK_BYTES, until - at));
}

export function sourceOfBytes(bytes: Uint8Array): ByteSource {
  return {
    size: bytes.length,
    readInto: (offset, target) => Promise.resolve(target.set(bytes.subarray(offset, offset + target.length))),
  };
}

export function startsWith(bytes: Uint8Array, magic: string, at = 0): boolean {
  return [...magic].every((char, n) => bytes[at + n] === char.charCodeAt(0));
}

export function concatBytes(parts: readonly Uint8Array[]): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(sum(parts.map((part) => part.length)));
  let offset = 0;
  for (const part of parts) {
    bytes.set(part, offset);
    offset += part.length;
  }
  return bytes;
}
