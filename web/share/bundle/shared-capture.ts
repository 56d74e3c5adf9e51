// Prepares a capture (a perf.data) for being given to someone else in a bundle, the zip file that also holds
// its binaries. Samples that were recorded with `--call-graph dwarf` hold copies of the program's stack,
// which can have secrets, so the file is rewritten without those copies.

import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import { createInflater } from "../../core/inflater.ts";
import { loadWasmCore } from "../../core/module.ts";
import type { Capture } from "../../engine/index.ts";
import type { ByteSource } from "../../io/byte-source.ts";
import type { Platform } from "../../io/platform.ts";
import { readRecording, type Recording } from "../../perf/recording.ts";
import { rewriteRecords, replaceDataSection } from "../../perf/rewrite.ts";

export interface ShareableCapture {
  /** The bytes of the perf.data. */
  source: ByteSource;
  /** What was parsed from those bytes: the header, the threads, the mappings and where the trace lies. */
  recording: Recording;
}

/**
 * Caches each rewritten capture. Rewriting reads the whole file, and the Share dialog asks for the result
 * again whenever the user changes an option.
 */
const rewrittenCaptures = new WeakMap<Capture, ShareableCapture>();

/** Returns the capture as it is, with any stack copies in it. */
export function unchangedCapture(platform: Platform, capture: Capture): ShareableCapture {
  return { source: platform.open(capture.file), recording: capture.recording };
}

/** Writes the records to a temporary file, decompressed and without stack copies, and parses the result. */
async function rewriteCapture(
  platform: Platform,
  capture: Capture,
  { signal }: Control,
): Promise<ShareableCapture> {
  // The C++ core has the zstd decoder for compressed records.
  const core = await loadWasmCore(platform.module);
  // No progress is reported. The callback only serves as a regular chance to cancel.
  const options = { zstd: () => createInflater(core, "zstd"), onProgress: () => signal?.throwIfAborted() };
  const original = platform.open(capture.file);
  const recordsFile = await platform.writeTemporaryFile(capture.file.name, rewriteRecords(original, options));
  const source = await replaceDataSection(original, platform.open(recordsFile));
  return { source, recording: await readRecording(source, options) };
}

/**
 * Returns the capture without its stack copies. If the caller is going to remove the host name, compressed
 * records are also unpacked, so that the name can be found in them.
 */
export async function prepareForSharing(
  platform: Platform,
  capture: Capture,
  willRemoveHostName: boolean,
  control: Control,
): Promise<ShareableCapture> {
  const { recordCounts, machine, traceBytes, hasStackCopies } = capture.recording;
  const isCompressed = Boolean(recordCounts.COMPRESSED || recordCounts.COMPRESSED2);
  const needsRewriting = hasStackCopies || (willRemoveHostName && isCompressed);
  if (!needsRewriting) return unchangedCapture(platform, capture);

  // On Android the recorder is simpleperf, which compresses the trace as well as the records. The rewrite
  // unpacks only records, and a reader would then take the compressed trace for plain trace.
  if (isCompressed && machine.android && traceBytes > 0) {
    const privateData = hasStackCopies ? "stack copies" : "records";
    throw new InputError(
      `${capture.info.name} has ${privateData} that simpleperf has compressed along with its trace, and nothing can be removed from those.`,
      "Record without `-z`.",
    );
  }
  const rewritten = rewrittenCaptures.get(capture) ?? (await rewriteCapture(platform, capture, control));
  rewrittenCaptures.set(capture, rewritten);
  return rewritten;
}
