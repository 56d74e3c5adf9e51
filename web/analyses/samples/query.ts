// Streams the SPE samples of a capture one by one. The C++ core decodes each piece (a few megabytes of trace) into one
// typed array for each field, and this file turns the rows of those arrays into objects.

import type { Control } from "../../base/control.ts";
import { type MemoryLevel, MEMORY_LEVELS, type Operation, OPERATIONS } from "../../core/enums.ts";
import type { Samples } from "../../core/module.ts";
import type { QueryContext, ScanRequest } from "../../engine/index.ts";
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
  /** The memory level that served a load. */
  level?: Exclude<MemoryLevel, "unknown">;
  function: string;
  binary: string;
  /** The link-time address of the instruction at `pc`. */
  address: bigint;
  /** The offset of the record's first packet in the capture. */
  offset: number;
}

/** The bits of the column `present`, which says what a record has. They are numbered by the core's `enum SpeField`. */
const Present = {
  PC: 1 << 0,
  TARGET: 1 << 1,
  DATA_VA: 1 << 2,
  DATA_PA: 1 << 3,
  LATENCY: 1 << 5,
  ISSUE_LATENCY: 1 << 6,
  TRANSLATION_LATENCY: 1 << 7,
  EVENTS: 1 << 11,
  DATA_SOURCE: 1 << 12,
};

type FieldReader<Value> = (samples: Samples, row: number, symbols: SymbolNames) => Value;

function readIfPresent<Name extends keyof Samples>(
  name: Name,
  bit: number,
): FieldReader<Samples[Name][number] | undefined> {
  return (samples, row) => (samples.present[row] & bit ? samples[name][row] : undefined);
}

function readIfKnown(name: "cpu" | "pid" | "tid"): FieldReader<number | undefined> {
  return (samples, row) => idIfKnown(samples[name][row]);
}

/** The function that reads each field of a sample from the core's arrays. */
export const SAMPLE_FIELD_READERS: { [Name in keyof Required<Sample>]: FieldReader<Sample[Name]> } = {
  cpu: readIfKnown("cpu"),
  pid: readIfKnown("pid"),
  tid: readIfKnown("tid"),
  time: (samples, row) => samples.time[row] || undefined,
  pc: readIfPresent("pc", Present.PC),
  el: readIfPresent("el", Present.PC),
  op: (samples, row) => OPERATIONS[samples.operation[row]],
  target: readIfPresent("target", Present.TARGET),
  dataVa: readIfPresent("dataVa", Present.DATA_VA),
  dataPa: readIfPresent("dataPa", Present.DATA_PA),
  latency: readIfPresent("latency", Present.LATENCY),
  issueLatency: readIfPresent("issueLatency", Present.ISSUE_LATENCY),
  translationLatency: readIfPresent("translationLatency", Present.TRANSLATION_LATENCY),
  executionLatency: (samples, row) =>
    samples.present[row] & Present.LATENCY
      ? Math.max(0, samples.latency[row] - samples.issueLatency[row])
      : undefined,
  events: readIfPresent("events", Present.EVENTS),
  source: readIfPresent("source", Present.DATA_SOURCE),
  level(samples, row) {
    const level = MEMORY_LEVELS[samples.level[row]];
    return level === "unknown" ? undefined : level;
  },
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

/** Streams the core's arrays of samples, each with the index of its piece. */
export async function* streamSampleColumns(
  { scanner }: QueryContext,
  request: ScanRequest,
  control: Control,
): AsyncGenerator<[piece: number, Samples]> {
  for await (const { piece, result } of scanner.scan({ ...request, samples: true }, control)) {
    if ("samples" in result) yield [piece.index, result.samples];
  }
}

const MAX_SAMPLES_PER_BATCH = 4096;

/** Streams batches of samples in the order of their AUX buffers, which is not that of time across CPUs. */
export async function* streamSamples(
  context: QueryContext,
  request: ScanRequest,
  control: Control,
): AsyncGenerator<Sample[]> {
  for await (const [, samples] of streamSampleColumns(context, request, control)) {
    for (let first = 0; first < samples.pc.length; first += MAX_SAMPLES_PER_BATCH) {
      const length = Math.min(MAX_SAMPLES_PER_BATCH, samples.pc.length - first);
      yield Array.from({ length }, (_, n) => sampleAt(samples, first + n, context.symbols));
    }
  }
}
