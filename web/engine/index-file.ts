// The first step of opening a capture: one pass over the records of the perf.data, which seeks over the trace
// and decodes none of it. The result is the `Recording`, the index of the file. The core, our C++ compiled to
// WebAssembly, is needed here only for its zstd decompressor.

import type { Control } from "../base/control.ts";
import { createInflater } from "../core/inflater.ts";
import type { Core } from "../core/module.ts";
import { Unpacking } from "../io/archives/archives.ts";
import { inflate } from "../io/archives/compression.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import { readRecording, type Recording } from "../perf/recording.ts";
import type { TraceBuffer } from "../perf/segments.ts";

export interface IndexedFile {
  recording: Recording;
  /** The file in which the bytes of trace lie: the capture itself, or a temporary one. */
  traceFile: FileRef;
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

/**
 * `firstBytes` limits how much of the data section is indexed. A file that is no capture is an InputError.
 */
export async function indexFile(
  platform: Platform,
  core: Core,
  file: FileRef,
  options: Control & { firstBytes?: number },
): Promise<IndexedFile> {
  let traceFile = file;
  const recording = await readRecording(platform.open(file), {
    firstBytes: options.firstBytes,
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
  return { recording, traceFile };
}
