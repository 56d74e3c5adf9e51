// A preview summarizes the first few megabytes of a very large perf.data, so that the page has something to show
// while all of the file is indexed. It is made in the page's engine worker.

import { binaryRows } from "../../analyses/profile/columns.ts";
import { Capture, type CaptureInfo, type Summary } from "../../engine/index.ts";
import type { FileRef, Host } from "../../io/host.ts";
import type { PackedSummaryResult } from "./query-methods.ts";
import { packSummary } from "./column-batches.ts";
import { type ProgramFileSet, searchPathOf } from "./program-files.ts";

const PREVIEW_BYTES = 8 << 20;

export interface Preview {
  info: CaptureInfo;
  result: PackedSummaryResult;
}

/**
 * Returns undefined if nothing can be decoded from the start of the file. A preview has no findings, because its
 * problems may only be those of a file that ends early.
 */
export async function makePreview(
  host: Promise<Host>,
  file: FileRef,
  binaries: ProgramFileSet[],
  signal: AbortSignal,
): Promise<Preview | undefined> {
  const earlyStop = new AbortController();
  let capture: Capture | undefined;
  let summary: Summary | undefined;

  /** The first partial summary is enough for a preview. */
  function onPartial(partial: Summary): void {
    summary = partial;
    earlyStop.abort();
  }

  try {
    capture = await Capture.open(await host, file, { signal, firstBytes: PREVIEW_BYTES, jobs: 1 });
    for (const fileSet of binaries) await capture.programFiles.addBinaries(searchPathOf(fileSet));
    summary = await capture.summary({}, { signal: AbortSignal.any([signal, earlyStop.signal]), onPartial });
  } catch {
    // Only a cancellation is passed on. Opening the whole file reports any real error.
    signal.throwIfAborted();
  } finally {
    capture?.close();
  }
  if (!capture || !summary?.count) return undefined;

  const health = { ...capture.health(), findings: [], binaries: new Map() };
  return {
    info: { ...capture.info, traceBytes: file.size, records: {}, findings: [] },
    result: { summary: packSummary(summary), insights: [], health, binaries: binaryRows(summary) },
  };
}
