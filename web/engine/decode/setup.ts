import type { Recording } from "../../perf/recording.ts";
import type { TraceUnit } from "../../perf/trace-info.ts";
import { type Columns, toColumns } from "../columns.ts";
import type { AnyColumns, DecoderSetup } from "../core.ts";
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
  };
}

/** `cutSkip` is how far an SPE record of the piece before reaches into this one. */
export function spanColumns(
  { segments }: Recording,
  { spans }: Pick<Piece, "spans">,
  cutSkip: number,
): SpanColumns {
  const own = spans.map(({ segment }) => segments[segment]);
  return {
    ...toColumns(spans, "size", "origin"),
    ...toColumns(own, "cpu", "tid", "time", "sink"),
    skip: spans.map(({ origin }, n) => (origin > 0 ? cutSkip : own[n].ragged ? GUESS : 0)),
    offset: spans.map(({ origin }, n) => own[n].offset + origin),
    limit: own.map(({ offset, size }) => offset + size),
  };
}
