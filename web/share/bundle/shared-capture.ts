// Prepares a capture (a perf.data) for being given to someone else in a bundle, the zip file that also holds
// its binaries. Samples that were recorded with `--call-graph dwarf` hold copies of the program's stack,
// which can have secrets, so the file is rewritten with the unwound call chains in place of those copies.

import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import { createInflater } from "../../core/inflater.ts";
import type { Capture, Query, QueryContext } from "../../engine/index.ts";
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

/** Returns the capture as it is, with any stack copies in it. */
export function unchangedCapture(platform: Platform, capture: Capture): ShareableCapture {
  return { source: platform.open(capture.file), recording: capture.recording };
}

/** Yields every SAMPLE record of the file without its stack copy. The workers unwind the stacks. */
async function* samplesWithoutStackCopies(
  { recording, scanners }: QueryContext,
  control: Control,
): AsyncGenerator<Uint8Array> {
  if (recording.sampled.length === 0) return;
  // The scanner of any event goes through the samples of all events.
  const scanner = scanners.of(recording.sampled[0].name);
  // Naming the pieces makes the scan fail, and not go on, if a worker breaks down on one of them.
  const pieces = new Set(scanner.pieces.keys());
  for await (const { result } of scanner.scan({ filter: {}, removesStackCopies: true, pieces }, control)) {
    if ("rewritten" in result) yield result.rewritten;
  }
}

/** Writes the records to a temporary file, decompressed and without stack copies, and parses the result. */
async function rewriteCapture(
  platform: Platform,
  context: QueryContext,
  { signal }: Control,
): Promise<ShareableCapture> {
  const { core, recording, fileBytes, info } = context;
  // No progress is reported. The callback only serves as a regular chance to cancel.
  const options = { zstd: () => createInflater(core, "zstd"), onProgress: () => signal?.throwIfAborted() };
  const samples = recording.hasStackCopies ? samplesWithoutStackCopies(context, { signal }) : undefined;
  try {
    const recordsFile = await platform.writeTemporaryFile(
      info.name,
      rewriteRecords(fileBytes, options, samples),
    );
    const source = await replaceDataSection(fileBytes, platform.open(recordsFile));
    return { source, recording: await readRecording(source, options) };
  } finally {
    await samples?.return(undefined);
  }
}

/**
 * Rewriting reads the whole file, and the Share dialog asks for the result again whenever the user changes an
 * option. So the result is cached until a binary is added, with which more stacks might be unwound.
 */
const REWRITING_QUERY: Query<{ platform: Platform }, ShareableCapture> = {
  run: (context, _filter, { platform }, control) =>
    context.answers.get(["rewritten", /* capacity */ 1], /* key */ 0, control, (sharedControl) =>
      rewriteCapture(platform, context, sharedControl),
    ),
};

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
  return capture.query(REWRITING_QUERY, /* filter */ {}, { platform }, control);
}
