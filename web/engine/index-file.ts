// The first step of opening a capture: one pass over the records of the perf.data, which seeks over the trace
// and decodes none of it. The result is the `Recording`, the index of the file. The core, our C++ compiled to
// WebAssembly, is needed here only for its zstd decompressor.

import type { Control } from "../base/control.ts";
import { formatBytes } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import { createInflater } from "../core/inflater.ts";
import type { Core } from "../core/module.ts";
import { Unpacking } from "../io/archives/archives.ts";
import { inflate } from "../io/archives/compression.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import { readRecording, type Recording } from "../perf/recording.ts";
import type { TraceBuffer } from "../perf/segments.ts";

// Copies of a stack hardly differ from sample to sample, so they compress far better than most data.
const MAX_SAMPLE_COMPRESSION_RATIO = 1000;
const ALWAYS_ALLOWED_SAMPLE_BYTES = 8e9;

export interface IndexedFile {
  recording: Recording;
  /** The file in which the bytes of trace lie: the capture itself, or a temporary one. */
  traceFile: FileRef;
  /** A temporary file with the ordinary samples that were compressed, if there are any. */
  unpackedSamples?: FileRef;
}

/**
 * With `-z`, Android's simpleperf makes each buffer of trace a zstd frame. This function decompresses all
 * buffers into one temporary file, and changes their offsets and sizes to point into that file.
 */
function decompressTrace(
  platform: Platform,
  core: Core,
  file: FileRef,
  buffers: TraceBuffer[],
): Promise<FileRef> {
  // This limits how much the file may decompress to.
  const unpacking = new Unpacking(file);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    let offset = 0;
    for (const buffer of buffers) {
      const compressed = platform.open({ ...file, start: file.start + buffer.offset, size: buffer.size });
      buffer.offset = offset;
      buffer.size = 0;
      for await (const chunk of unpacking.withinLimit(inflate(core, compressed, "zstd"))) {
        buffer.size += chunk.length;
        yield chunk;
      }
      offset += buffer.size;
    }
  }
  return platform.writeTemporaryFile(file.name, chunks());
}

/** Passes on the unpacked samples of `file`, and throws an InputError if they would fill a disk. */
async function* withinLimit(file: FileRef, chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const maxBytes = Math.max(ALWAYS_ALLOWED_SAMPLE_BYTES, MAX_SAMPLE_COMPRESSION_RATIO * file.size);
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > maxBytes) {
      throw new InputError(
        `The samples in ${file.name} unpack to more than ${formatBytes(maxBytes)}, the limit for a file of its size.`,
        "If you trust it, unpack it with `perf inject -i FILE -o UNPACKED`, and open that.",
      );
    }
    yield chunk;
  }
}

/**
 * `firstBytes` limits how much of the data section is indexed. A file that is no capture is an InputError.
 */
export async function indexFile(
  platform: Platform,
  core: Core,
  file: FileRef,
  options: Control & { firstBytes?: number; pieceBytes?: number },
): Promise<IndexedFile> {
  let traceFile = file;
  let unpackedSamples: FileRef | undefined;
  const recording = await readRecording(platform.open(file), {
    firstBytes: options.firstBytes,
    maxSegmentBytes: options.pieceBytes,
    async storeUnpackedSamples(chunks) {
      unpackedSamples = await platform.writeTemporaryFile(file.name, withinLimit(file, chunks));
    },
    zstd: () => createInflater(core, "zstd"),
    // `readRecording` calls this only if the trace buffers are compressed.
    async unpackTrace(buffers) {
      traceFile = await decompressTrace(platform, core, file, buffers);
    },
    onProgress(share) {
      options.signal?.throwIfAborted();
      options.onProgress?.(share);
    },
  });
  return { recording, traceFile, unpackedSamples };
}
