import { InputError } from "../base/input-error.ts";
import { requireSource, sampledEventOf, type Selected } from "../engine/index.ts";
import { autofdo, bolt, llvmProfgen } from "./compilers.ts";
import type { Exporter, ExportOptions, Sink, Target } from "./exporter.ts";
import { folded } from "./folded.ts";
import { type ExportFormat, specOf, whyNot } from "./formats.ts";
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
  const source = requireSource(capture, filter);
  const refusal = whyNot(format, capture.info.name, source);
  if (refusal) throw refusal;
  const event = sampledEventOf(capture.recording, filter.sampled);
  return event ? `samples of ${event.name}` : source.holds;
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
