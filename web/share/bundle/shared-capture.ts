// Prepares a perf.data for being given to someone else. Samples that were recorded with `--call-graph dwarf`
// hold copies of the program's stack, which can have secrets, so the file is rewritten without those copies.
// A `Host` is our layer over the files and threads of Node or a browser. The core is our C++ code, compiled
// to WebAssembly. It has the zstd decoder.

import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import { createInflater } from "../../core/inflater.ts";
import { loadWasmCore } from "../../core/module.ts";
import type { Capture } from "../../engine/index.ts";
import type { ByteSource } from "../../io/byte-source.ts";
import type { Host } from "../../io/host.ts";
import { readRecording, type Recording } from "../../perf/recording.ts";
import { rewriteRecords, replaceDataSection } from "../../perf/rewrite.ts";

export interface SharedCapture {
  /** The bytes of the perf.data. */
  source: ByteSource;
  /** The index of those bytes. */
  recording: Recording;
}

/**
 * The page plans a bundle again whenever an option changes, and rewriting reads the whole file, so it is done
 * once.
 */
const rewrittenCaptures = new WeakMap<Capture, SharedCapture>();

export function unchangedCapture(host: Host, capture: Capture): SharedCapture {
  return { source: host.open(capture.file), recording: capture.recording };
}

/** Writes the records to a temporary file, decompressed and without stack copies, and indexes the result. */
async function rewriteCapture(host: Host, capture: Capture, { signal }: Control): Promise<SharedCapture> {
  const core = await loadWasmCore(host.module);
  // No progress is reported. The callback only serves as a regular chance to cancel.
  const options = { zstd: () => createInflater(core, "zstd"), onProgress: () => signal?.throwIfAborted() };
  const original = host.open(capture.file);
  const recordsFile = await host.spool(capture.file.name, rewriteRecords(original, options));
  const source = await replaceDataSection(original, host.open(recordsFile));
  return { source, recording: await readRecording(source, options) };
}

/**
 * Returns the capture without its stack copies. If the host name is going to be removed (`isAnonymous`),
 * compressed records are also unpacked, so that the name can be found in them.
 */
export async function prepareForSharing(
  host: Host,
  capture: Capture,
  isAnonymous: boolean,
  control: Control,
): Promise<SharedCapture> {
  const { records, machine, traceBytes, hasStackCopies } = capture.recording;
  const isCompressed = Boolean(records.COMPRESSED || records.COMPRESSED2);
  const needsRewriting = hasStackCopies || (isAnonymous && isCompressed);
  if (!needsRewriting) return unchangedCapture(host, capture);

  if (isCompressed && machine.android && traceBytes) {
    const privateData = hasStackCopies ? "stack copies" : "records";
    throw new InputError(
      `${capture.info.name} has ${privateData} that simpleperf has compressed along with its trace, and nothing can be removed from those.`,
      "Record without `-z`.",
    );
  }
  const rewritten = rewrittenCaptures.get(capture) ?? (await rewriteCapture(host, capture, control));
  rewrittenCaptures.set(capture, rewritten);
  return rewritten;
}
