// A ByteSource is anything that can be read by ranges: a file, a URL, a member of an archive, or bytes in
// memory. A capture can be larger than memory, so input is read this way, and only small files are read
// whole.

import { sum } from "../base/collections.ts";
import type { Extent } from "../base/interval.ts";

export interface ByteSource {
  readonly size: number;
  /** Fills `target` with the bytes from `offset` on, which must all lie within the source. */
  readInto(offset: number, target: Uint8Array): Promise<void>;
  /**
   * Reads several ranges at once, and puts their bytes into `target` one after the other. Only the source of
   * a browser's Blob has this method, because each read of a Blob is a call to another process. So callers
   * also take the method's presence to mean that reads are costly.
   */
  readExtentsInto?: (extents: readonly Extent[], target: Uint8Array) => Promise<void>;
}

const CHUNK_BYTES = 4 << 20;

/** Returns fewer than `size` bytes if the source ends first. */
export async function readRange(
  source: ByteSource,
  offset: number,
  size: number,
): Promise<Uint8Array<ArrayBuffer>> {
  const bytes = new Uint8Array(Math.max(0, Math.min(size, source.size - offset)));
  if (bytes.length) await source.readInto(offset, bytes);
  return bytes;
}

/** Yields the bytes between two offsets, a few megabytes at a time. */
export async function* readChunks(
  source: ByteSource,
  from = 0,
  until = source.size,
): AsyncGenerator<Uint8Array<ArrayBuffer>, void> {
  for (let offset = from; offset < until; offset += CHUNK_BYTES) {
    yield await readRange(source, offset, Math.min(CHUNK_BYTES, until - offset));
  }
}

export function sourceOfBytes(bytes: Uint8Array): ByteSource {
  return {
    size: bytes.length,
    readInto(offset, target) {
      target.set(bytes.subarray(offset, offset + target.length));
      return Promise.resolve();
    },
  };
}

/** Returns a source that reads like the parts, one after the other. */
export function concatSources(parts: readonly ByteSource[]): ByteSource {
  if (parts.length === 1) return parts[0];
  return {
    size: sum(parts.map(({ size }) => size)),
    async readInto(offset, target) {
      let partStart = 0;
      for (const part of parts) {
        const from = Math.max(partStart, offset);
        const until = Math.min(partStart + part.size, offset + target.length);
        if (from < until)
          await part.readInto(from - partStart, target.subarray(from - offset, until - offset));
        partStart += part.size;
      }
    },
  };
}

/** Tests for a signature at `offset`. Each character of `signature` stands for one byte. */
export function startsWith(bytes: Uint8Array, signature: string, offset = 0): boolean {
  return [...signature].every((char, n) => bytes[offset + n] === char.charCodeAt(0));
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
