// Streams the SPE samples of a perf.data one by one, for `sightline samples`, the library and exports. The
// core (our C++, compiled to WebAssembly) decodes each piece (a few megabytes of trace) into one typed array
// for each field, and this file turns the rows of those arrays into objects.

import type { Control } from "../../base/control.ts";
import { type MemoryLevel, MEMORY_LEVELS, type Operation, OPERATIONS, SpeField } from "../../core/enums.ts";
import type { Samples } from "../../core/module.ts";
import type { QueryContext, ResolvedFilter, ScanRequest } from "../../engine/index.ts";
import type { SymbolNames } from "../../symbols/symbols.ts";
import { idIfKnown } from "../common/columns.ts";

/** One sampled operation. A field is absent if the operation's record has no packet for it. */
export interface Sample {
  cpu?: number;
  pid?: number;
  tid?: number;
  /** The time in nanoseconds on perf's clock. */
  time?: bigint;
  pc?: bigint;
  /** The exception level. */
  el?: number;
  op: Operation;
  /** The target of a branch. */
  target?: bigint;
  /** The virtual and physical address of a load or store. */
  dataVa?: bigint;
  dataPa?: bigint;
  /** The cycles from dispatch to completion. They include the issue latency and the translation latency. */
  latency?: number;
  issueLatency?: number;
  translationLatency?: number;
  /** The total latency less the issue latency. */
  executionLatency?: number;
  /** The payload of the Events packet, which has a bit for each event. */
  events?: bigint;
  /** The payload of the Data Source packet, whose meaning depends on the CPU model. */
  source?: bigint;
  /** The cache or memory that served a load. */
  level?: Exclude<MemoryLevel, "unknown">;
  function: string;
  binary: string;
  /** The link-time address of the instruction at `pc`. */
  address: bigint;
  /** The offset of the SPE record's first packet in the bytes that hold the trace, normally the perf.data. */
  offset: number;
}

/** Whether the sample's record has a field. `field` is one of `SpeField`, a bit number in `present`. */
function hasField(samples: Samples, row: number, field: number): boolean {
  return (samples.present[row] & (1 << field)) !== 0;
}

type FieldReader<Value> = (samples: Samples, row: number, symbols: SymbolNames) => Value;

function readIfPresent<Name extends keyof Samples>(
  name: Name,
  field: number,
): FieldReader<Samples[Name][number] | undefined> {
  return (samples, row) => (hasField(samples, row, field) ? samples[name][row] : undefined);
}

function readIfKnown(name: "cpu" | "pid" | "tid"): FieldReader<number | undefined> {
  return (samples, row) => idIfKnown(samples[name][row]);
}

/** The function that reads each field of a sample from the core's arrays. */
export const SAMPLE_FIELD_READERS: { [Name in keyof Required<Sample>]: FieldReader<Sample[Name]> } = {
  cpu: readIfKnown("cpu"),
  pid: readIfKnown("pid"),
  tid: readIfKnown("tid"),
  // The time 0 means that the sample has no timestamp.
  time: (samples, row) => samples.time[row] || undefined,
  pc: readIfPresent("pc", SpeField.PC),
  el: readIfPresent("el", SpeField.PC),
  op: (samples, row) => OPERATIONS[samples.operation[row]],
  target: readIfPresent("target", SpeField.TARGET),
  dataVa: readIfPresent("dataVa", SpeField.DATA_VIRTUAL),
  dataPa: readIfPresent("dataPa", SpeField.DATA_PHYSICAL),
  latency: readIfPresent("latency", SpeField.LATENCY),
  issueLatency: readIfPresent("issueLatency", SpeField.ISSUE_LATENCY),
  translationLatency: readIfPresent("translationLatency", SpeField.TRANSLATION_LATENCY),
  executionLatency: (samples, row) =>
    hasField(samples, row, SpeField.LATENCY)
      ? Math.max(0, samples.latency[row] - samples.issueLatency[row])
      : undefined,
  events: readIfPresent("events", SpeField.EVENTS),
  source: readIfPresent("source", SpeField.DATA_SOURCE),
  level(samples, row) {
    const level = MEMORY_LEVELS[samples.level[row]];
    return level === "unknown" ? undefined : level;
  },
  // The column `record` has the offset of the SPE record. The column `offset`, which `address` reads below,
  // has that of the sampled instruction in its binary.
  offset: (samples, row) => samples.record[row],
  function: (samples, row, symbols) => symbols.nameOf(samples.function[row]).name,
  binary: (samples, row, symbols) => symbols.nameOf(samples.function[row]).binary,
  address(samples, row, symbols) {
    const { image } = symbols.nameOf(samples.function[row]);
    return symbols.addressOf(image, samples.offset[row]);
  },
};

const FIELD_READERS = Object.entries(SAMPLE_FIELD_READERS);

/** Makes an object of one row of the core's arrays. */
export function sampleAt(samples: Samples, row: number, symbols: SymbolNames): Sample {
  const sample: Record<string, unknown> = {};
  for (const [name, read] of FIELD_READERS) sample[name] = read(samples, row, symbols);
  return sample as unknown as Sample;
}

/** Streams the core's arrays of the samples that the request selects, one piece at a time. */
export async function* streamSampleColumns(
  { scanner }: QueryContext,
  request: ScanRequest,
  control: Control,
): AsyncGenerator<Samples> {
  for await (const { result } of scanner.scan({ ...request, samples: true }, control)) {
    // Only the result of SPE trace has `samples`, so this narrows the type.
    if ("samples" in result) yield result.samples;
  }
}

/**
 * The query that streams the samples as arrays, with IDs in place of names. It includes speculative
 * operations, which did not retire. The order is that of the AUX buffers, so it is not by time across CPUs.
 */
export function sampleColumnBatches(
  context: QueryContext,
  filter: ResolvedFilter,
  _options: object,
  control: Control,
): AsyncGenerator<Samples> {
  return streamSampleColumns(context, { filter, listsSpeculative: true }, control);
}

const MAX_SAMPLES_PER_BATCH = 4096;

/** The query that streams the same samples as `sampleColumnBatches`, but as objects. */
export async function* sampleObjectBatches(
  context: QueryContext,
  filter: ResolvedFilter,
  options: object,
  control: Control,
): AsyncGenerator<Sample[]> {
  for await (const samples of sampleColumnBatches(context, filter, options, control)) {
    for (let first = 0; first < samples.pc.length; first += MAX_SAMPLES_PER_BATCH) {
      const length = Math.min(MAX_SAMPLES_PER_BATCH, samples.pc.length - first);
      yield Array.from({ length }, (_, n) => sampleAt(samples, first + n, context.symbols));
    }
  }
}
