import type { Control } from "../../base/control.ts";
import { type Level, LEVELS, type Operation, OPERATIONS } from "../../core/enums.ts";
import { isEtm, type Samples } from "../../core/module.ts";
import type { QueryContext, ScanRequest } from "../../engine/index.ts";
import type { Names } from "../../symbols/symbols.ts";

/** What a record does not say is absent. */
export interface Sample {
  cpu?: number;
  pid?: number;
  tid?: number;
  time?: bigint;
  pc?: bigint;
  el?: number;
  op: Operation;
  target?: bigint;
  dataVa?: bigint;
  dataPa?: bigint;
  /** In cycles. The total includes the other two. */
  latency?: number;
  issueLatency?: number;
  translationLatency?: number;
  /** The total less issue. */
  executionLatency?: number;
  events?: bigint;
  source?: bigint;
  level?: Exclude<Level, "unknown">;
  function: string;
  binary: string;
  /** The PC as the linker placed it. */
  address: bigint;
  /** Of its first packet, in the capture. */
  offset: number;
}

/** Bits of `present`, as SpeField in core/sources/spe/record.h has them. */
const Has = {
  PC: 1,
  TARGET: 2,
  DATA_VA: 4,
  DATA_PA: 8,
  LATENCY: 32,
  ISSUE: 64,
  TRANSLATION: 128,
  EVENTS: 2048,
  SOURCE: 4096,
};

type Reader<Value> = (samples: Samples, row: number, symbols: Names) => Value;

function ifPresent<Name extends keyof Samples>(
  name: Name,
  bit: number,
): Reader<Samples[Name][number] | undefined> {
  return (samples, row) => (samples.present[row] & bit ? samples[name][row] : undefined);
}

function ifKnown(name: "cpu" | "pid" | "tid"): Reader<number | undefined> {
  return (samples, row) => (samples[name][row] < 0 ? undefined : samples[name][row]);
}

/** How each field of a sample comes from the core's columns. */
export const SAMPLE_FIELDS: { [Name in keyof Required<Sample>]: Reader<Sample[Name]> } = {
  cpu: ifKnown("cpu"),
  pid: ifKnown("pid"),
  tid: ifKnown("tid"),
  time: (samples, row) => samples.time[row] || undefined,
  pc: ifPresent("pc", Has.PC),
  el: ifPresent("el", Has.PC),
  op: (samples, row) => OPERATIONS[samples.operation[row]],
  target: ifPresent("target", Has.TARGET),
  dataVa: ifPresent("dataVa", Has.DATA_VA),
  dataPa: ifPresent("dataPa", Has.DATA_PA),
  latency: ifPresent("latency", Has.LATENCY),
  issueLatency: ifPresent("issueLatency", Has.ISSUE),
  translationLatency: ifPresent("translationLatency", Has.TRANSLATION),
  executionLatency: (samples, row) =>
    samples.present[row] & Has.LATENCY
      ? Math.max(0, samples.latency[row] - samples.issueLatency[row])
      : undefined,
  events: ifPresent("events", Has.EVENTS),
  source: ifPresent("source", Has.SOURCE),
  level: (samples, row) => (samples.level[row] ? (LEVELS[samples.level[row]] as Sample["level"]) : undefined),
  offset: (samples, row) => samples.record[row],
  function: (samples, row, symbols) => symbols.nameOf(samples.function[row]).name,
  binary: (samples, row, symbols) => symbols.nameOf(samples.function[row]).binary,
  address: (samples, row, symbols) =>
    symbols.addressOf(symbols.nameOf(samples.function[row]).image, samples.offset[row]),
};

const READERS = Object.entries(SAMPLE_FIELDS);

export function sampleAt(samples: Samples, row: number, symbols: Names): Sample {
  const sample: Record<string, unknown> = {};
  for (const [name, read] of READERS) sample[name] = read(samples, row, symbols);
  return sample as unknown as Sample;
}

export async function* sampleColumns(
  { scanner }: QueryContext,
  ask: ScanRequest,
  control: Control,
): AsyncGenerator<[piece: number, Samples]> {
  for await (const { piece, result } of scanner.scan({ ...ask, samples: true }, control)) {
    if (!isEtm(result)) yield [piece.index, result.samples];
  }
}

const BATCH = 4096;

/** In the order of their buffers. */
export async function* streamSamples(
  context: QueryContext,
  ask: ScanRequest,
  control: Control,
): AsyncGenerator<Sample[]> {
  for await (const [, samples] of sampleColumns(context, ask, control)) {
    for (let from = 0; from < samples.pc.length; from += BATCH) {
      const length = Math.min(BATCH, samples.pc.length - from);
      yield Array.from({ length }, (_, n) => sampleAt(samples, from + n, context.symbols));
    }
  }
}
