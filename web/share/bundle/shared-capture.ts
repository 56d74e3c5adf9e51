/** The capture as a shared file holds it. */
import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import { createInflater } from "../../core/inflater.ts";
import { loadCore } from "../../core/module.ts";
import type { Capture } from "../../engine/index.ts";
import type { ByteSource } from "../../io/byte-source.ts";
import type { Host } from "../../io/host.ts";
import { readRecording, type Recording } from "../../perf/recording.ts";
import { rewriteRecords, withRecords } from "../../perf/rewrite.ts";

export interface SharedCapture {
  source: ByteSource;
  /** The index of `source`. */
  recording: Recording;
}

/** The page plans a bundle anew for each choice, and rewriting takes a pass. */
const rewritten = new WeakMap<Capture, SharedCapture>();

async function rewrite(host: Host, capture: Capture, { signal }: Control): Promise<SharedCapture> {
  const core = await loadCore(host.module);
  const options = { zstd: () => createInflater(core, "zstd"), onProgress: () => signal?.throwIfAborted() };
  const old = host.open(capture.file);
  const records = await host.spool(capture.file.name, rewriteRecords(old, options));
  const source = await withRecords(old, host.open(records));
  return { source, recording: await readRecording(source, options) };
}

/** Stack copies are always left out. For `anonymous`, compressed records are unpacked, so that they can be searched. */
export async function sharedCapture(
  host: Host,
  capture: Capture,
  anonymous: boolean,
  control: Control,
): Promise<SharedCapture> {
  const { recording } = capture;
  const { records, machine, traceBytes, hasStackCopies } = recording;
  const isCompressed = !!(records.COMPRESSED || records.COMPRESSED2);
  if (!hasStackCopies && !(anonymous && isCompressed)) return { source: host.open(capture.file), recording };
  if (isCompressed && machine.android && traceBytes) {
    throw new InputError(
      `${capture.info.name} has ${hasStackCopies ? "stack copies" : "records"} that simpleperf has compressed along with its trace, and nothing can be removed from those.`,
      "Record without `-z`.",
    );
  }
  const shared = rewritten.get(capture) ?? (await rewrite(host, capture, control));
  rewritten.set(capture, shared);
  return shared;
}
