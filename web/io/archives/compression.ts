// Recognizes compressed data and decompresses it as a stream, for opening archives and compressed captures.
// gzip and deflate go to the DecompressionStream of the browser or of Node. bzip2, xz and zstd go to the
// core, which is Sightline's C++ compiled to WebAssembly. Damaged data throws a RangeError.

import { InputError } from "../../base/input-error.ts";
import { createInflater } from "../../core/inflater.ts";
import type { Core } from "../../core/module.ts";
import { type ByteSource, readRange, startsWith } from "../byte-source.ts";
import { Signature } from "../signatures.ts";

/** "deflate" has zlib's header and checksum around the data. "deflate-raw", as in a zip, has neither. */
type Compression = "bzip2" | "zstd" | "xz" | "gzip" | "deflate" | "deflate-raw";

const CHUNK_BYTES = 1 << 20;

/** Returns the compression that the first bytes of a file announce, if any. */
export function compressionOf(start: Uint8Array): Compression | undefined {
  if (startsWith(start, Signature.BZIP2)) return "bzip2";
  if (startsWith(start, Signature.ZSTD)) return "zstd";
  if (startsWith(start, `${Signature.XZ}\0`)) return "xz";
  if (startsWith(start, Signature.GZIP)) return "gzip";
  return undefined;
}

async function* inflateOnPlatform(
  source: ByteSource,
  format: CompressionFormat,
): AsyncGenerator<Uint8Array, void> {
  let offset = 0;
  const compressed = new ReadableStream<BufferSource>({
    async pull(controller) {
      if (offset >= source.size) {
        controller.close();
        return;
      }
      controller.enqueue(await readRange(source, offset, CHUNK_BYTES));
      offset += CHUNK_BYTES;
    },
  });
  const reader = compressed.pipeThrough(new DecompressionStream(format)).getReader();
  while (true) {
    const { value } = await reader.read().catch((error: unknown) => {
      // An InputError is a failure to read the source. Any other error is the decompressor's.
      throw error instanceof InputError ? error : new RangeError("the stream is damaged");
    });
    if (!value) return;
    yield value;
  }
}

/** Yields the decompressed bytes of `source`. */
export async function* inflate(
  core: Core,
  source: ByteSource,
  compression: Compression,
): AsyncGenerator<Uint8Array> {
  if (compression === "gzip" || compression === "deflate" || compression === "deflate-raw") {
    yield* inflateOnPlatform(source, compression);
    return;
  }
  const inflater = createInflater(core, compression);
  try {
    for (let offset = 0; offset < source.size; offset += CHUNK_BYTES) {
      yield* inflater.push(await readRange(source, offset, CHUNK_BYTES));
    }
  } finally {
    inflater.close();
  }
}
