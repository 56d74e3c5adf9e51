import type { Extent } from "../base/interval.ts";
import { type ByteSource, readRange, startsWith } from "../io/byte-source.ts";
import { parsesWhole } from "../io/fields.ts";
import { type Clock, Collector, type Switch } from "./collector.ts";
import { type SampledEvent, sampledEvents } from "./event-names.ts";
import { Events } from "./events.ts";
import { Features, type Machine, type Topology } from "./features.ts";
import { type Header, privateExtentsOf, readFeatureSections, readHeader } from "./header.ts";
import { type Break, splitRecords, type StreamOptions, streamRecords, ZSTD_MAGIC } from "./record-stream.ts";
import { AuxFlag, recordName, RecordType, SimpleperfType } from "./record-types.ts";
import { type Sampling, samplingOf } from "./sampling.ts";
import { keepProvenThreads } from "./segment-threads.ts";
import { type AuxRecord, matchSegments, type Segment, type TraceBuffer } from "./segments.ts";
import { type Embedded, kernelStartOf } from "./simpleperf.ts";
import { copiesStacks } from "./stack-copies.ts";
import { replayTasks, type Tasks } from "./tasks.ts";
import { applyHardwareIds, type TraceInfo } from "./trace-info.ts";

/** How much, and the file offset of the first. */
export interface Loss {
  count: number;
  offset?: number;
}

/** What the container shows to be lost. */
export interface Losses {
  /** Where the records stop early. */
  break?: Break;
  /** Damaged bytes, after which the records go on. */
  skipped: Extent[];
  featureSections: number;
  malformedRecords: Loss;
  /** Dropped by the kernel. */
  records: Loss;
  /** In a capture of ordinary samples, those that the kernel or the hardware dropped. */
  samples: Loss;
  /** AUX records without their bytes, and those with the flag of that name. */
  missingAux: Loss;
  truncatedAux: Loss;
  collidedAux: Loss;
  /** Bytes of trace without their AUX record. */
  unannounced: Loss;
}

/** All that a perf.data says, but for the trace itself. */
export interface Recording extends Tasks {
  form: Header["form"];
  size: number;
  machine: Machine;
  /** Where the host name and the command line are. The offset of what is compressed is NaN. */
  privateExtents: Extent[];
  topology: Topology;
  sampling: Sampling;
  /** Counts by name. */
  records: Record<string, number>;
  /** Whether times are nanoseconds. Otherwise they only number the records. */
  timed: boolean;
  clock: Clock;
  /** Whether `perf record -k` has given the records another clock than the one that `clock` converts to. */
  usesClockId: boolean;
  trace?: TraceInfo;
  /** Of the record that describes the trace. */
  traceInfoAt?: number;
  traceBytes: number;
  /** Whether the buffers belong to threads, and not to CPUs. */
  perThread: boolean;
  /** Offsets of records from which the file can be read on. */
  seekPoints: number[];
  /** Those that have ordinary samples. */
  sampled: SampledEvent[];
  /** Whether it can hold raw stack memory. */
  hasStackCopies: boolean;
  embedded: Embedded;
  segments: Segment[];
  switches: Switch[];
  losses: Losses;
}

export function isDecodable(trace: TraceInfo | undefined): trace is TraceInfo & { kind: "etm" | "spe" } {
  return (trace?.kind === "etm" || trace?.kind === "spe") && !trace.unsupported;
}

export interface IndexOptions extends StreamOptions {
  /** Takes the records to end after so many bytes. */
  firstBytes?: number;
  /** Moves compressed buffers to where it has unpacked them. */
  unpackTrace?(buffers: TraceBuffer[]): Promise<void>;
}

/** Throws an InputError if the file is no capture. Any other damage is counted in `losses`. */
export async function readRecording(source: ByteSource, options: IndexOptions): Promise<Recording> {
  const [events, features] = [new Events(), new Features()];
  const header = await readHeader(source, events);
  let featureSections = 0;
  for await (const [feature, fields] of readFeatureSections(source, header, (bit) => features.knows(bit))) {
    if (!fields || (fields.remaining > 0 && !parsesWhole(() => features.add(feature, fields))))
      featureSections++;
  }

  const found = new Collector(events, features, source.size);
  const { firstRecords: first, simpleperf, bufferRecords } = features;
  if (first) splitRecords(first.bytes(first.remaining), NaN, found.add.bind(found));
  const dataEnd = Math.min(header.dataEnd, header.dataStart + (options.firstBytes ?? Infinity));
  const skipped: Extent[] = [];
  const stop = await streamRecords(
    source,
    { ...header, dataEnd },
    { ...options, bufferRecords, onSkip: (extent) => void skipped.push(extent) },
    found.add.bind(found),
  );
  const isPacked =
    features.machine.android && found.counts.has(RecordType.COMPRESSED) && found.buffers.length > 0;
  if (isPacked && startsWith(await readRange(source, found.buffers[0].offset, 4), ZSTD_MAGIC))
    await options.unpackTrace?.(found.buffers);
  const trace = found.info;
  if (trace) completeTrace(trace, found, features.machine, events);
  const { segments, missing, unannounced } = isDecodable(trace)
    ? await matchSegments(source, trace, found)
    : { segments: [], missing: [], unannounced: [] };
  const switches = events.timed ? found.switches : [];
  const usesClockId = events.attributes.some((event) => event.usesClockId);
  if (trace?.kind === "spe") {
    const isCpuWide = events.isCpuWide(trace.pmuTypes) || found.counts.has(RecordType.SWITCH_CPU_WIDE);
    if (isCpuWide || usesClockId) keepProvenThreads(segments, switches, isCpuWide);
  }
  const flagged = (flag: number): Loss => lossOf(found.auxRecords.filter(({ flags }) => flags & flag));

  return {
    ...replayTasks(found.taskEvents, features.buildIds, kernelStartOf(simpleperf.embedded)),
    form: header.form,
    size: source.size,
    machine: features.machine,
    privateExtents: [...found.privateExtents, ...(await privateExtentsOf(source, header))],
    topology: features.topology,
    sampling: samplingOf(trace, events.attributes, features.machine.kernel),
    records: Object.fromEntries(
      [...found.counts].sort(([a], [b]) => a - b).map(([type, n]) => [recordName(type), n]),
    ),
    timed: events.timed,
    clock: found.clock,
    usesClockId,
    trace,
    traceInfoAt: found.firstAt.info,
    perThread: found.buffers.every(({ cpu }) => cpu < 0),
    // Compressed records can be read only from their start.
    seekPoints: [RecordType.COMPRESSED, RecordType.COMPRESSED2].some((type) => found.counts.has(type))
      ? []
      : found.seekPoints,
    traceBytes: found.buffers.reduce((sum, { size }) => sum + size, 0),
    sampled: sampledEvents(
      events.attributes,
      found,
      features.machine.android ? [] : features.machine.events,
      simpleperf.eventNames,
    ),
    hasStackCopies: events.attributes.some(copiesStacks) || found.counts.has(SimpleperfType.UNWINDING_RESULT),
    embedded: simpleperf.embedded,
    segments,
    switches,
    losses: {
      break: stop,
      skipped,
      featureSections,
      malformedRecords: { count: found.malformed, offset: found.firstAt.malformed },
      records: { count: found.lostRecords, offset: found.firstAt.lost },
      samples: lostSamplesOf(found),
      missingAux: lossOf(missing),
      unannounced: {
        count: unannounced.reduce((sum, { size }) => sum + size, 0),
        offset: unannounced.at(0)?.offset,
      },
      truncatedAux: flagged(AuxFlag.TRUNCATED),
      collidedAux: flagged(AuxFlag.COLLISION),
    },
  };
}

/** When it finishes, perf repeats the counts of the LOST records in LOST_SAMPLES, so the two do not add up. */
function lostSamplesOf({ lostRecords, lostSamples, firstAt }: Collector): Loss {
  return { count: Math.max(lostRecords, lostSamples), offset: firstAt.lost ?? firstAt.lostSamples };
}

function lossOf(records: AuxRecord[]): Loss {
  return { count: records.length, offset: records.at(0)?.at };
}

function completeTrace(
  trace: TraceInfo,
  found: Collector,
  machine: Machine,
  { timed, attributes }: Events,
): void {
  applyHardwareIds(trace, found.hardwareIds);
  // Timestamps cannot be compared with the numbers of records.
  if (!timed) for (const unit of trace.units) unit.dated = false;
  // A per-thread buffer has no CPU, so it is read as one of the model whose SPE instance was recorded.
  const recorded =
    trace.samplers.find(({ pmuType }) => attributes.some(({ type }) => type === pmuType)) ??
    trace.samplers.at(0);
  const midr =
    (trace.models.find(({ cpu }) => cpu === recorded?.cpu) ?? trace.models.at(0))?.midr ??
    Number(machine.cpuId);
  if (trace.kind === "spe" && midr) trace.models.push({ cpu: -1, midr });
}
