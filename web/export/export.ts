import { InputError } from "../base/input-error.ts";
import { kindShown, refuseUnlessDecodable, sampledEventOf, type Selected } from "../engine/index.ts";
import { autofdo, bolt, llvmProfgen } from "./compilers.ts";
import type { Exporter, ExportOptions, Sink, Target } from "./exporter.ts";
import { folded } from "./folded.ts";
import { type ExportFormat, KIND_NAMES, specOf, whyNot } from "./formats.ts";
import { lcov } from "./lcov.ts";
import { parquet } from "./parquet.ts";
import { perfetto } from "./perfetto.ts";
import { pprof } from "./pprof.ts";

const EXPORTERS: Record<ExportFormat, (target: Target) => Exporter> = {
  autofdo,
  "llvm-profgen": llvmProfgen,
  bolt,
  lcov,
  pprof,
  folded,
  perfetto,
  parquet,
};

/** Returns what its counts are of. */
function check(format: ExportFormat, { capture, filter }: Selected): string {
  const kind = kindShown(capture.info, filter.sampled);
  if (!kind) refuseUnlessDecodable(capture, {});
  const refusal = kind && whyNot(format, capture.info.name, kind);
  if (refusal) throw refusal;
  const event = sampledEventOf(capture.recording, filter.sampled);
  return event ? `samples of ${event.name}` : KIND_NAMES[kind ?? "plain"];
}

/** Writes one file of all the captures. Returns what the user must know of it. */
export async function exportTo(
  write: Sink,
  format: ExportFormat,
  captures: AsyncIterable<Selected> | Iterable<Selected>,
  options: ExportOptions = {},
): Promise<string[]> {
  const notes = new Set<string>();
  let signal: AbortSignal | undefined;
  const exporter = EXPORTERS[format]({
    write(data) {
      signal?.throwIfAborted();
      return write(data);
    },
    note: (text) => notes.add(text),
    options,
  });
  let first: { name: string; unit: string; interval?: number } | undefined;
  for await (const selected of captures) {
    const { name, interval } = selected.capture.info;
    const unit = check(format, selected);
    first ??= { name, unit, interval };
    if (unit !== first.unit)
      throw new InputError(
        `${first.name} holds ${first.unit} and ${name} holds ${unit}, which do not add up.`,
        "Export each kind to a file of its own.",
      );
    if (interval !== first.interval && format !== "parquet")
      notes.add(
        `The captures have different sampling intervals, and each sample counts once in ${specOf(format).title}.`,
      );
    signal = selected.control.signal;
    await exporter.add(selected);
  }
  await exporter.finish();
  return [...notes];
}
