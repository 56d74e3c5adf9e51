import { type Columns, toColumns } from "../../core/columns.ts";
import type { AnyColumns, DecoderSetup } from "../../core/module.ts";
import type { Recording } from "../../perf/recording.ts";
import type { TraceUnit } from "../../perf/trace-info.ts";
import type { Piece } from "./plan.ts";

/** The row type Span of the core, with where its bytes are. */
export type SpanColumns = Columns<{
  size: number;
  origin: number;
  cpu: number;
  tid: number;
  time: bigint;
  sink: number;
  skip: number;
  /** In the file: where the span starts, and where its segment ends. */
  offset: number;
  limit: number;
}>;

export const GUESS = -1;

export function unitColumns(units: readonly TraceUnit[]): AnyColumns {
  return toColumns(
    units,
    "cpu",
    "sink",
    "traceId",
    "configr",
    "idr0",
    "idr1",
    "idr2",
    "idr8",
    "devarch",
    "dated",
    "etmcr",
    "etmccer",
    "etmidr",
  );
}

export function decoderSetup(recording: Recording): DecoderSetup {
  const { units = [], models = [] } = recording.trace ?? {};
  const mappings = (areCode: boolean): DecoderSetup["mappings"] =>
    toColumns(
      recording.mappings.filter(({ executable }) => executable === areCode),
      "space",
      "time",
      "start",
      "end",
      "offset",
      "image",
    );
  return {
    imageCount: recording.images.length,
    clock: toColumns([recording.clock], "shift", "multiplier", "zero", "cycles", "mask"),
    spaces: toColumns(recording.spaces, "parent", "forked"),
    tasks: toColumns(recording.tasks, "tid", "from", "pid", "space"),
    mappings: mappings(true),
    dataMappings: mappings(false),
    units: unitColumns(units),
    models: toColumns(models, "cpu", "midr"),
    switches: toColumns(recording.switches, "cpu", "time", "tid"),
    sharesClock: !recording.usesClockId,
  };
}

/** `cutSkip` is how far an SPE record of the piece before reaches into this one. */
export function spanColumns(
  { segments }: Recording,
  { spans }: Pick<Piece, "spans">,
  cutSkip: number,
): SpanColumns {
  // Typed arrays cross to a worker as one copy, and a piece can have tens of thousands of spans.
  const { length } = spans;
  const [size, origin, offset, limit] = [0, 1, 2, 3].map(() => new Float64Array(length));
  const [cpu, tid, sink, skip] = [0, 1, 2, 3].map(() => new Int32Array(length));
  const time = new BigUint64Array(length);
  spans.forEach((span, n) => {
    const own = segments[span.segment];
    size[n] = span.size;
    origin[n] = span.origin;
    offset[n] = own.offset + span.origin;
    limit[n] = own.offset + own.size;
    cpu[n] = own.cpu;
    tid[n] = own.tid;
    sink[n] = own.sink;
    time[n] = own.time;
    skip[n] = span.origin > 0 ? cutSkip : own.ragged ? GUESS : 0;
  });
  return { size, origin, offset, limit, cpu, tid, sink, skip, time };
}
