// Indexes a perf.data. One pass reads the records and seeks over the trace, and its result is the Recording:
// all that the file says about the machine, the threads and their mappings, and where the trace lies. Every
// analysis starts from the Recording.
//
// The trace lies in buffers, each of which follows an AUXTRACE record. An AUX record is the kernel's notice
// of a stretch that the hardware wrote, and a segment is the bytes of that stretch in the file. "Ordinary
// samples" are SAMPLE records, as opposed to the samples of Arm's SPE, which are in the trace. simpleperf is
// Android's counterpart of perf.

import { sum } from "../base/collections.ts";
import type { Extent } from "../base/interval.ts";
import { type ByteSource, readRange, startsWith } from "../io/byte-source.ts";
import { tryParse } from "../io/fields.ts";
import { Signature } from "../io/signatures.ts";
import { RecordCollector } from "./collector.ts";
import type { Attribute } from "./event-attr.ts";
import { copiesStacks, eventName } from "./event-kinds.ts";
import { EventTable } from "./events.ts";
import { Features, type Machine, type Topology } from "./features.ts";
import { applyHardwareIds } from "./hardware-ids.ts";
import { findPrivateExtents, type FileHeader, readFeatureSections, readHeader } from "./header.ts";
import type { Clock } from "./record-bodies.ts";
import { type RecordHandler, splitRecords } from "./record-split.ts";
import { type EarlyEnd, type StreamOptions, walkRecords } from "./record-stream.ts";
import { AuxFlag, recordName, RecordType, SimpleperfType } from "./record-types.ts";
import { SampleIndex } from "./sample-index.ts";
import { SAMPLE_SEGMENT_BYTES, type SampleSegment, SampleSegmenter } from "./sample-segments.ts";
import { listSampledEvents, type SampledEvent } from "./sampled-events.ts";
import { describeSpeSampling, type SpeSampling } from "./sampling.ts";
import { type MatchedTrace, matchSegments } from "./segment-matching.ts";
import { type ContextSwitch, assignThreadsFromSwitches } from "./segment-threads.ts";
import type { AuxRecord, AuxSegment, TraceBuffer } from "./segments.ts";
import type { EmbeddedSymbols } from "./simpleperf.ts";
import { replayTasks } from "./task-replay.ts";
import type { Tasks } from "./tasks.ts";
import type { TraceInfo } from "./trace-info.ts";
import type { Waits } from "./waits.ts";

/** How many records, samples or bytes were lost, and the file offset at which the loss first shows. */
export interface Loss {
  count: number;
  offset?: number;
}

/** What the file shows to be lost, before any trace is decoded. */
export interface Losses {
  /** Where and why the records stop early, if they do. */
  break?: EarlyEnd;
  /** The damaged ranges of the file after which intact records were found again. */
  skipped: Extent[];
  /** The number of feature sections that are missing or damaged. */
  featureSections: number;
  malformedRecords: Loss;
  /** The records that the kernel dropped. */
  records: Loss;
  /** The ordinary samples that the kernel or the hardware dropped. */
  samples: Loss;
  /** The AUX records whose trace is not in the file. */
  missingAux: Loss;
  /** The AUX records with the flag TRUNCATED. */
  truncatedAux: Loss;
  /** The AUX records with the flag COLLISION. */
  collidedAux: Loss;
  /** The bytes of trace whose AUX record is not in the file. */
  unannounced: Loss;
}

export interface Recording extends Tasks {
  /**
   * Whether this is a finished file, the output of `perf record -o -`, or a file that perf never finished.
   */
  form: FileHeader["form"];
  /** The size of the file in bytes. */
  size: number;
  machine: Machine;
  /** Where the file holds the host name and the command line. The offset is NaN if they are compressed. */
  privateExtents: Extent[];
  topology: Topology;
  /** The interval and the filters with which SPE sampled. */
  sampling: SpeSampling;
  /** The number of records of each type, by the name of the type. */
  recordCounts: Record<string, number>;
  /**
   * Whether the records have timestamps. If not, each `time` here only numbers the records in their order.
   */
  timed: boolean;
  /** Converts the counter ticks in the trace to perf's time. */
  clock: Clock;
  /** Whether `perf record -k` has given the records another clock than the one that `clock` converts to. */
  usesClockId: boolean;
  /** The clock that `-k` chose, as `clock_gettime` numbers it. */
  clockId?: number;
  /** What the AUXTRACE_INFO record says. A capture of ordinary samples has none. */
  trace?: TraceInfo;
  /** The file offset of the AUXTRACE_INFO record. */
  traceInfoOffset?: number;
  /** The total size of the trace buffers. */
  traceBytes: number;
  /**
   * Whether the trace buffers belong to threads, and not to CPUs. It is also true if there are no buffers.
   */
  perThread: boolean;
  /** The file offsets of some records, about a megabyte apart, at which a later pass can start reading. */
  seekPoints: number[];
  /** The `perf_event_attr`s with their names, and the index of the attribute that has each ID. */
  attributes: (Attribute & { name: string })[];
  attributeById: Map<number, number>;
  /** The events by which ordinary samples can be counted. */
  sampled: SampledEvent[];
  /** The runs of records that hold the ordinary samples, in the order of the file. */
  sampleSegments: SampleSegment[];
  /** For how long threads were off the CPU after the samples of their context switches. */
  waits: Waits;
  /** Whether the file can hold raw stack memory. */
  hasStackCopies: boolean;
  /** The symbols that simpleperf has stored in the file. */
  embedded: EmbeddedSymbols;
  /** The trace bytes of each AUX record, in the order of their times. */
  auxSegments: AuxSegment[];
  /** The context switches. There are none if the records have no times. */
  switches: ContextSwitch[];
  losses: Losses;
}

export interface IndexOptions extends StreamOptions {
  /**
   * Limits the index to this many bytes of the data section, and to about as many bytes of unpacked samples.
   * That gives a quick preview of a large file.
   */
  firstBytes?: number;
  /** For diagnosis: a limit on the size of the segments of samples. */
  maxSegmentBytes?: number;
  /**
   * Stores the samples that were compressed. It is called only if there are any, and must read all `chunks`.
   */
  storeUnpackedSamples?(chunks: AsyncIterable<Uint8Array>): Promise<void>;
  /** Unpacks the trace buffers that simpleperf has compressed, and makes `buffers` point at the results. */
  unpackTrace?(buffers: TraceBuffer[]): Promise<void>;
}

export function isDecodable(trace: TraceInfo | undefined): trace is TraceInfo & { kind: "etm" | "spe" } {
  return (trace?.kind === "etm" || trace?.kind === "spe") && !trace.unsupported;
}

/** Throws an InputError if the file is no capture. Any other damage is counted in `losses`. */
export async function readRecording(source: ByteSource, options: IndexOptions): Promise<Recording> {
  const events = new EventTable();
  const features = new Features();
  const header = await readHeader(source, events);
  const lostFeatureSections = await readFeatures(source, header, features);
  const nameOf = (index: number): string => eventName(events.attributes[index], index, features);
  const segmentBytes = Math.min(SAMPLE_SEGMENT_BYTES, options.maxSegmentBytes ?? Infinity);
  const samples = new SampleIndex(events, nameOf, new SampleSegmenter(source.size, segmentBytes));
  const collected = new RecordCollector(events, features, source.size, samples);
  const damage = await collectRecords(source, header, features, collected, options);
  const { machine, simpleperf } = features;
  const { countsByType, buffers, traceInfo: trace } = collected;

  if (await hasCompressedTrace(source, machine, collected)) await options.unpackTrace?.(buffers);
  if (trace) completeTraceInfo(trace, collected, machine, events);
  const matched: MatchedTrace = isDecodable(trace)
    ? await matchSegments(source, trace, collected)
    : { segments: [], recordsWithoutTrace: [], traceWithoutRecords: [] };

  const switches = events.hasTimes ? collected.switches : [];
  const usesClockId = events.attributes.some((attribute) => attribute.usesClockId);
  if (trace?.kind === "spe") {
    const isCpuWide = events.isCpuWide(trace.pmuTypes) || countsByType.has(RecordType.SWITCH_CPU_WIDE);
    // An AUX record names only the thread that ran when it was written. This checks that thread against the
    // context switches, and clears it if the segment can hold the samples of others.
    if (isCpuWide || usesClockId) assignThreadsFromSwitches(matched.segments, switches, isCpuWide);
  }

  const hasCompressedRecords =
    countsByType.has(RecordType.COMPRESSED) || countsByType.has(RecordType.COMPRESSED2);
  if (samples.sampleCount > 0) countsByType.set(RecordType.SAMPLE, samples.sampleCount);
  const waits = samples.waits.finish();
  const recordedEvents = events.attributes.map((attribute, index) => ({
    attribute,
    name: nameOf(index),
    statistics: samples.indexedEvents[index],
  }));
  return {
    ...replayTasks(collected.taskEvents, features.buildIds, simpleperf.embedded),
    form: header.form,
    size: source.size,
    machine,
    privateExtents: [...collected.privateExtents, ...(await findPrivateExtents(source, header))],
    topology: features.topology,
    sampling: describeSpeSampling(trace, events.attributes, machine.kernel),
    recordCounts: countsByName(countsByType),
    timed: events.hasTimes,
    clock: collected.clock,
    usesClockId,
    clockId: events.attributes.at(0)?.clockId,
    trace,
    traceInfoOffset: collected.firstOffsets.auxtraceInfo,
    perThread: buffers.every(({ cpu }) => cpu < 0),
    // Compressed records can be read only from the start of the file.
    seekPoints: hasCompressedRecords ? [] : collected.seekPoints,
    traceBytes: sum(buffers.map(({ size }) => size)),
    attributes: recordedEvents.map(({ attribute, name }) => ({ ...attribute, name })),
    attributeById: events.eventById,
    sampled: listSampledEvents(recordedEvents, waits, /^(arm|aarch)/.test(machine.architecture ?? "")),
    sampleSegments: samples.segmenter.segments,
    waits,
    hasStackCopies: events.attributes.some(copiesStacks) || countsByType.has(SimpleperfType.UNWINDING_RESULT),
    embedded: simpleperf.embedded,
    auxSegments: matched.segments,
    switches,
    losses: { ...damage, featureSections: lostFeatureSections, ...countLosses(collected, matched) },
  };
}

/** Adds the feature sections to `features`, and returns how many are missing or damaged. */
async function readFeatures(source: ByteSource, header: FileHeader, features: Features): Promise<number> {
  let lostSections = 0;
  for await (const [feature, section] of readFeatureSections(source, header, (bit) => features.knows(bit))) {
    if (section?.remaining === 0) continue;
    if (!section || !tryParse(() => features.add(feature, section))) lostSections++;
  }
  return lostSections;
}

/** Hands all records to `collector`, and returns the damage that the pass found. */
async function collectRecords(
  source: ByteSource,
  header: FileHeader,
  { initialRecords, auxtraceOffsets }: Features,
  collector: RecordCollector,
  options: IndexOptions,
): Promise<Pick<Losses, "break" | "skipped">> {
  const collect: RecordHandler = collector.add.bind(collector);
  // simpleperf keeps some records in a feature section. Their file offset is given as NaN, for unknown.
  if (initialRecords) splitRecords(initialRecords.bytes(initialRecords.remaining), NaN, collect);

  const { firstBytes = Infinity } = options;
  const dataEnd = Math.min(header.dataEnd, header.dataStart + firstBytes);
  const skipped: Extent[] = [];
  const streamOptions: StreamOptions = {
    ...options,
    auxtraceOffsets,
    reusesBuffer: true,
    handleSampleRun: collector.addSampleRun.bind(collector),
    onSkip: (extent) => skipped.push(extent),
  };
  const walk = walkRecords(source, { ...header, dataEnd }, streamOptions, collect);
  let earlyEnd: EarlyEnd | undefined;

  /** Makes the pass, and yields the samples that it unpacks on the way. */
  async function* unpackedSamples(): AsyncGenerator<Uint8Array> {
    for (let unpackedBytes = 0; unpackedBytes < firstBytes;) {
      const step = await walk.next();
      const bytes = collector.samples.segmenter.takeUnpacked();
      if (bytes.length > 0) yield bytes;
      unpackedBytes += bytes.length;
      earlyEnd = step.value;
      if (step.done) return;
    }
    await walk.return(undefined);
  }

  // Only a capture that has compressed samples needs a place to store them, so the first are awaited here.
  const chunks = unpackedSamples();
  const first = await chunks.next();
  async function* allChunks(firstChunk: Uint8Array): AsyncGenerator<Uint8Array> {
    yield firstChunk;
    yield* chunks;
  }
  if (!first.done) await options.storeUnpackedSamples?.(allChunks(first.value));
  while (!(await chunks.next()).done) {
    // The caller does not store the samples, so the pass goes on without it.
  }
  return { break: earlyEnd, skipped };
}

/** With `-z`, simpleperf compresses each trace buffer as a zstd frame. perf never compresses trace. */
async function hasCompressedTrace(
  source: ByteSource,
  machine: Machine,
  { countsByType, buffers }: RecordCollector,
): Promise<boolean> {
  if (!machine.android || !countsByType.has(RecordType.COMPRESSED) || !buffers.length) return false;
  return startsWith(await readRange(source, buffers[0].offset, Signature.ZSTD.length), Signature.ZSTD);
}

/** Adds to `trace` what other records than AUXTRACE_INFO say about it. */
function completeTraceInfo(
  trace: TraceInfo,
  collected: RecordCollector,
  machine: Machine,
  events: EventTable,
): void {
  applyHardwareIds(trace, collected.hardwareIds);
  if (!events.hasTimes) {
    // The times of the records are only their numbers, with which no timestamp of the trace can be compared.
    for (const unit of trace.units) unit.onPerfClock = false;
  }
  if (trace.kind !== "spe") return;

  // The model of a CPU (its MIDR) is looked up by CPU number, and a per-thread buffer has the CPU -1. So the
  // CPU -1 gets the model of a CPU whose SPE PMU was recorded, or else of the first CPU, or else the model in
  // HEADER_CPUID.
  const recordedCpu =
    trace.speCpus.find(({ pmuType }) => events.attributes.some(({ type }) => type === pmuType)) ??
    trace.speCpus.at(0);
  const model = trace.models.find(({ cpu }) => cpu === recordedCpu?.cpu) ?? trace.models.at(0);
  const midr = model?.midr ?? Number(machine.cpuId);
  if (midr) trace.models.push({ cpu: -1, midr });
}

function countsByName(countsByType: ReadonlyMap<number, number>): Record<string, number> {
  const sorted = [...countsByType].sort(([a], [b]) => a - b);
  return Object.fromEntries(sorted.map(([type, count]) => [recordName(type), count]));
}

function auxLoss(records: AuxRecord[]): Loss {
  return { count: records.length, offset: records.at(0)?.recordOffset };
}

function countLosses(
  { malformedRecords, lostRecords, lostSamples, firstOffsets, auxRecords }: RecordCollector,
  { recordsWithoutTrace, traceWithoutRecords }: MatchedTrace,
): Omit<Losses, "break" | "skipped" | "featureSections"> {
  return {
    malformedRecords: { count: malformedRecords, offset: firstOffsets.malformed },
    records: { count: lostRecords, offset: firstOffsets.lost },
    // When perf finishes, it repeats the counts of LOST records in LOST_SAMPLES, so the two are not added.
    samples: {
      count: Math.max(lostRecords, lostSamples),
      offset: firstOffsets.lost ?? firstOffsets.lostSamples,
    },
    missingAux: auxLoss(recordsWithoutTrace),
    unannounced: {
      count: sum(traceWithoutRecords.map(({ size }) => size)),
      offset: traceWithoutRecords.at(0)?.offset,
    },
    truncatedAux: auxLoss(auxRecords.filter(({ flags }) => flags & AuxFlag.TRUNCATED)),
    collidedAux: auxLoss(auxRecords.filter(({ flags }) => flags & AuxFlag.COLLISION)),
  };
}
