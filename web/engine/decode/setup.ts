// Turns a `Recording`, the index of a perf.data, into the input of the decoders in our C++ core: one setup
// for the whole capture, and a list of spans for each piece. A piece is the few megabytes of trace that one
// worker decodes, and a span is the part of a segment (the trace of one AUX record) that lies within it. The
// decoders take each list as a table, an object with one array for each field.

import { toColumns } from "../../core/columns.ts";
import { ARCHITECTURES, GUESS } from "../../core/enums.ts";
import type { DecoderSetup, Spans } from "../../core/module.ts";
import { architectureOf } from "../../perf/cpu-names.ts";
import { isBpfOffCpu } from "../../perf/event-kinds.ts";
import type { Recording } from "../../perf/recording.ts";
import type { TraceUnit } from "../../perf/trace-info.ts";
import type { Span } from "./plan.ts";

/** `Span` in core/base/span.h explains the other columns. */
export type SpanColumns = Spans & {
  /** The file offset at which the span's segment ends. A decoder may read on past the span as far as that. */
  limit: ArrayLike<number>;
};

/** Makes the table of the CoreSight trace units, with the registers that decoding needs. */
export function unitColumns(units: readonly TraceUnit[]): DecoderSetup["units"] {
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
    "onPerfClock",
    "etmcr",
    "etmccer",
    "etmidr",
  );
}

function mappingColumns(mappings: Recording["mappings"]): DecoderSetup["mappings"] {
  const isJit = mappings.map((mapping) => Number(mapping.isJit ?? false));
  return { ...toColumns(mappings, "space", "time", "start", "end", "offset", "image"), isJit };
}

function attributeColumns({ attributes }: Recording): DecoderSetup["attributes"] {
  return {
    ...toColumns(
      attributes,
      "sampleType",
      "readFormat",
      "branchSampleType",
      "maxStack",
      "sampleRegsUser",
      "sampleRegsIntr",
      "isInherited",
    ),
    // This is the period of a sample that does not state its own. An event with a frequency has no period.
    period: attributes.map(({ period }) => period || 1),
    isBpfOffCpu: attributes.map((attribute) => Number(isBpfOffCpu(attribute, attribute.name))),
  };
}

/** `jitMappings` are the mappings of the code in JIT compilers' dumps. */
export function decoderSetup(recording: Recording, jitMappings: Recording["mappings"] = []): DecoderSetup {
  const { units = [], models = [] } = recording.trace ?? {};
  return {
    imageCount: recording.images.length,
    clock: toColumns([recording.clock], "shift", "multiplier", "zero", "cycles", "mask"),
    // A space is an address space. `tasks` says which process and space a thread has from which time on.
    spaces: toColumns(recording.spaces, "parent", "forked"),
    tasks: toColumns(recording.tasks, "tid", "from", "pid", "space"),
    mappings: mappingColumns(recording.mappings.filter((mapping) => mapping.executable).concat(jitMappings)),
    dataMappings: mappingColumns(recording.mappings.filter((mapping) => !mapping.executable)),
    units: unitColumns(units),
    models: toColumns(models, "cpu", "midr"),
    switches: toColumns(recording.switches, "cpu", "time", "tid"),
    // `perf record -k` gives the records another clock than the one that the trace's timestamps convert to.
    sharesClock: !recording.usesClockId,
    attributes: attributeColumns(recording),
    eventIds: {
      id: Array.from(recording.attributeById.keys(), BigInt),
      attribute: [...recording.attributeById.values()],
    },
    architecture: ARCHITECTURES.indexOf(architectureOf(recording.machine)),
  };
}

/**
 * A span's `skip` is the number of bytes before its first whole SPE record, or `GUESS` if the decoder must
 * find that out. `skipAfterCut` is the skip of a span that begins in the middle of a segment.
 */
export function spanColumns(
  { auxSegments }: Recording,
  spans: readonly Span[],
  skipAfterCut: number,
): SpanColumns {
  // A typed array crosses to a worker as one copy, and a piece can have tens of thousands of spans.
  const columns = {
    size: new Float64Array(spans.length),
    offsetInSegment: new Float64Array(spans.length),
    offset: new Float64Array(spans.length),
    limit: new Float64Array(spans.length),
    cpu: new Int32Array(spans.length),
    tid: new Int32Array(spans.length),
    sink: new Int32Array(spans.length),
    skip: new Int32Array(spans.length),
    time: new BigUint64Array(spans.length),
    // This stays zero. It marks records that are read but not counted, which only ordinary samples need.
    isContext: new Uint8Array(spans.length),
  };
  spans.forEach((span, row) => {
    const segment = auxSegments[span.segment];
    const skipAtSegmentStart = segment.mayStartMidRecord ? GUESS : 0;
    columns.size[row] = span.size;
    columns.offsetInSegment[row] = span.offsetInSegment;
    // `offset` and `limit` are file offsets.
    columns.offset[row] = segment.offset + span.offsetInSegment;
    columns.limit[row] = segment.offset + segment.size;
    columns.cpu[row] = segment.cpu;
    columns.tid[row] = segment.tid;
    columns.sink[row] = segment.sink;
    columns.skip[row] = span.offsetInSegment > 0 ? skipAfterCut : skipAtSegmentStart;
    columns.time[row] = segment.time;
  });
  return columns;
}
