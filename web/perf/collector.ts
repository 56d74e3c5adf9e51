// Receives the records of a perf.data in the order of the file, and keeps what the index of the capture needs
// from each: mappings, threads, AUX records, trace buffers, context switches and losses. `readRecording` then
// makes the index of them. A capture can have millions of AUX records, so the work for each must stay small.
//
// An AUX record is the kernel's notice that the hardware has written some trace, and a trace buffer is the
// trace itself, which follows an AUXTRACE record. A "trailed" record is one that ends in a `struct
// sample_id`, with its thread, CPU and time. simpleperf is Android's counterpart of perf.

import type { Extent } from "../base/interval.ts";
import { type FieldReader, tryParse } from "../io/fields.ts";
import { parseTraceMetadata, traceKindOf } from "./auxtrace-info.ts";
import type { EventTable, SampleId } from "./events.ts";
import { type Features, privatePartOfFeature } from "./features.ts";
import type { HardwareId } from "./hardware-ids.ts";
import {
  type Clock,
  IDENTITY_CLOCK,
  type Mmap2Fields,
  Prot,
  readAuxtrace,
  readFork,
  readMmap,
  readMmap2Fields,
  readTimeConv,
} from "./record-bodies.ts";
import { RECORD_HEADER_BYTES } from "./record-header.ts";
import { Misc, RecordType, SimpleperfType } from "./record-types.ts";
import type { SampleIndex } from "./sample-index.ts";
import type { ContextSwitch } from "./segment-threads.ts";
import type { AuxRecord, TraceBuffer } from "./segments.ts";
import type { TaskEvent } from "./task-replay.ts";
import type { TraceInfo } from "./trace-info.ts";

type TimedSampleId = Required<SampleId>;
/** Parses a record that ends in a `sample_id`, which has already been cut off `body`. */
type TrailedRecordParser = (body: FieldReader, sampleId: TimedSampleId, misc: number) => void;
/** Parses a record without a `sample_id`. `recordEnd` is the file offset after the record. */
type PlainRecordParser = (body: FieldReader, misc: number, recordEnd: number) => void;

const BYTES_BETWEEN_SEEK_POINTS = 1 << 20;

export class RecordCollector {
  /** The number of records of each type but SAMPLE. */
  readonly countsByType = new Map<number, number>();
  /** The MMAP, COMM and FORK records, and each thread's first mention, for task-replay.ts to apply. */
  readonly taskEvents: TaskEvent[] = [];
  readonly auxRecords: AuxRecord[] = [];
  readonly buffers: TraceBuffer[] = [];
  /** The AUX_OUTPUT_HW_ID records, which give each CPU's CoreSight trace ID. */
  readonly hardwareIds: HardwareId[] = [];
  /** Only trace needs these, so they are kept only in a capture that has some. */
  readonly switches: ContextSwitch[] = [];
  /**
   * Where the FEATURE records of `perf record -o -` hold the host name and the command line. Sightline can
   * overwrite these bytes with zeros when a user shares the capture.
   */
  readonly privateExtents: Extent[] = [];
  /** The time of each CPU's earliest ITRACE_START record. */
  readonly traceStartByCpu = new Map<number, bigint>();
  /** The file offsets of some records, about a megabyte apart, at which a later pass can start reading. */
  readonly seekPoints: number[] = [];
  /** Converts the counter ticks in the trace to perf's time. */
  clock: Clock = IDENTITY_CLOCK;
  traceInfo?: TraceInfo;
  lostRecords = 0;
  lostSamples = 0;
  /** The number of records that are too short for their type, or make no sense. */
  malformedRecords = 0;
  /** The file offset of the first record of each kind. */
  readonly firstOffsets: Partial<Record<"auxtraceInfo" | "lost" | "lostSamples" | "malformed", number>> = {};

  /** The latest time of any record so far. In a capture without times, it numbers the records instead. */
  private latestTime = 0n;
  /** The file offset of the current record or, if it was compressed, of the record that holds it. */
  private recordOffset = 0;
  private previousRecordEnd = 0;
  private nextSeekPoint = BYTES_BETWEEN_SEEK_POINTS;
  private readonly seenThreads = new Set<number>();
  private readonly cpusWithSwitches = new Set<number>();

  private readonly trailedParsers = new Map<number, TrailedRecordParser>([
    [RecordType.MMAP, (body, sampleId, misc) => this.addMmap(RecordType.MMAP, body, sampleId, misc)],
    [RecordType.MMAP2, (body, sampleId, misc) => this.addMmap(RecordType.MMAP2, body, sampleId, misc)],
    [RecordType.COMM, (body, sampleId, misc) => this.addComm(body, sampleId, misc)],
    [RecordType.FORK, (body, sampleId, misc) => this.addFork(body, sampleId, misc)],
    [RecordType.LOST, (body) => this.addLost(body)],
    [RecordType.LOST_SAMPLES, (body, _, misc) => this.addLostSamples(body, misc)],
    [RecordType.AUX, (body, sampleId) => this.addAux(body, sampleId)],
    [RecordType.ITRACE_START, (body, sampleId) => this.addItraceStart(body, sampleId)],
    [RecordType.SWITCH, (_, sampleId, misc) => this.addSwitch(sampleId, misc, /* nextPrevTid */ -1)],
    [RecordType.SWITCH_CPU_WIDE, (body, sampleId, misc) => this.addCpuWideSwitch(body, sampleId, misc)],
    [RecordType.AUX_OUTPUT_HW_ID, (body, { cpu }) => this.hardwareIds.push({ cpu, value: body.u64() })],
  ]);

  private readonly plainParsers = new Map<number, PlainRecordParser>([
    [
      RecordType.CALLCHAIN_DEFERRED,
      (body, misc, recordEnd) => this.samples.addDeferredChain(misc, body, recordEnd),
    ],
    [RecordType.ATTR, (body) => this.events.addAttrRecord(body)],
    [RecordType.ID_INDEX, (body) => this.events.addIdIndexRecord(body)],
    [RecordType.FEATURE, (body, _, recordEnd) => this.addFeature(body, recordEnd)],
    [RecordType.BUILD_ID, (body, misc) => this.features.addBuildId(misc, body)],
    [RecordType.TIME_CONV, (body) => this.addTimeConv(body)],
    [RecordType.AUXTRACE_INFO, (body) => this.addAuxtraceInfo(body)],
    [RecordType.AUXTRACE, (body, _, recordEnd) => this.addAuxtrace(body, recordEnd)],
    [SimpleperfType.EVENT_ID, (body) => this.events.addEventIdRecord(body)],
    ...[SimpleperfType.KERNEL_SYMBOL, SimpleperfType.SPLIT, SimpleperfType.SPLIT_END].map(
      (type): [number, PlainRecordParser] => [type, (body) => this.features.simpleperf.addRecord(type, body)],
    ),
  ]);

  constructor(
    private readonly events: EventTable,
    private readonly features: Features,
    private readonly fileSize: number,
    readonly samples: SampleIndex,
  ) {}

  /** Is called for each record. `recordEnd` is the file offset after it, or NaN if it was compressed. */
  add(type: number, misc: number, body: FieldReader, recordEnd: number): void {
    if (!Number.isNaN(recordEnd))
      this.noteExtent(recordEnd - body.remaining - RECORD_HEADER_BYTES, recordEnd);
    // Samples can be nearly all of a file, so they take the shortest way, and are counted by `samples`.
    if (type === RecordType.SAMPLE) {
      this.samples.addSample(misc, body, recordEnd);
      return;
    }

    this.countsByType.set(type, (this.countsByType.get(type) ?? 0) + 1);
    if (tryParse(() => this.parse(type, misc, body, recordEnd))) return;
    this.malformedRecords++;
    this.firstOffsets.malformed ??= this.recordOffset;
  }

  /**
   * The fast way for consecutive samples of one event, which bypass `add`. It is called after `add` has had
   * the sample at `sample`. It takes any number of samples from `next` on, and returns the offset of the
   * first record that it has left. All three offsets count in `view`, and not in the file.
   */
  addSampleRun(view: DataView, sample: number, next: number): number {
    const end = this.samples.addRun(view, sample, next);
    // `noteExtent` must not take these samples for a hole. Samples that were compressed have no file offsets.
    if (!this.samples.segmenter.isUnpacked) this.previousRecordEnd += end - next;
    return end;
  }

  /**
   * Notes the file offsets of the current record. The segmenter divides the samples into ranges of whole
   * records, for workers to decode. A hole before this record, such as trace or damage, must end its range.
   */
  private noteExtent(offset: number, end: number): void {
    if (offset !== this.previousRecordEnd) this.samples.segmenter.interrupt();
    this.recordOffset = offset;
    this.previousRecordEnd = end;
    if (offset < this.nextSeekPoint) return;
    this.seekPoints.push(offset);
    this.nextSeekPoint = offset + BYTES_BETWEEN_SEEK_POINTS;
  }

  private parse(type: number, misc: number, body: FieldReader, recordEnd: number): void {
    const parseTrailed = this.trailedParsers.get(type);
    if (parseTrailed) parseTrailed(body, this.takeSampleId(body), misc);
    else this.plainParsers.get(type)?.(body, misc, recordEnd);
  }

  /** Cuts the `sample_id` off the end of `body`, and returns its fields. */
  private takeSampleId(body: FieldReader): TimedSampleId {
    const sampleId = this.events.takeSampleId(body);
    // A record without a time is put just after the latest, so that sorting by time keeps the file's order.
    sampleId.time ??= this.latestTime + 1n;
    if (sampleId.time > this.latestTime) this.latestTime = sampleId.time;
    return sampleId as TimedSampleId;
  }

  /**
   * Notes that a thread exists, the first time that a record mentions it. A thread that was already running
   * when perf started may have no COMM or FORK record.
   */
  private noteThread({ pid, tid, time }: TimedSampleId): void {
    if (tid < 0 || this.seenThreads.has(tid)) return;
    this.seenThreads.add(tid);
    this.taskEvents.push({ kind: "seen", time, pid, tid });
  }

  private addMmap(type: number, body: FieldReader, { time }: TimedSampleId, misc: number): void {
    const cpuMode = misc & Misc.CPUMODE_MASK;
    if (cpuMode === Misc.GUEST_KERNEL || cpuMode === Misc.GUEST_USER) return;
    const { pid, tid, start, length, pgoff } = readMmap(body);
    const { buildId, prot }: Mmap2Fields =
      type === RecordType.MMAP2 ? readMmap2Fields(body, misc) : { prot: 0 };
    this.taskEvents.push({
      kind: "mmap",
      time,
      pid,
      tid,
      start,
      length,
      pgoff,
      path: body.text(),
      buildId: buildId || undefined,
      isExecutable: !(misc & Misc.MMAP_DATA) || (prot & Prot.EXEC) !== 0,
      isKernel: cpuMode === Misc.KERNEL || pid === -1,
      isJitSymbolFile: (prot & Prot.JIT_SYMFILE_MAP) !== 0,
    });
  }

  private addComm(body: FieldReader, { time }: TimedSampleId, misc: number): void {
    const kind = misc & Misc.COMM_EXEC ? "exec" : "comm";
    this.taskEvents.push({ kind, time, pid: body.i32(), tid: body.i32(), name: body.text() });
  }

  private addFork(body: FieldReader, { time }: TimedSampleId, misc: number): void {
    const isSynthesized = (misc & Misc.FORK_EXEC) !== 0;
    this.taskEvents.push({ kind: "fork", time, isSynthesized, ...readFork(body) });
  }

  private addLost(body: FieldReader): void {
    // The body is `id` and then `lost`.
    const lost = body.takeLast(8).u64AsNumber();
    this.lostRecords += lost;
    this.firstOffsets.lost ??= this.recordOffset;
  }

  private addLostSamples(body: FieldReader, misc: number): void {
    // Samples that a BPF filter has dropped were not wanted, so they are no loss.
    if (misc & Misc.LOST_SAMPLES_BPF) return;
    this.lostSamples += body.u64AsNumber();
    this.firstOffsets.lostSamples ??= this.recordOffset;
  }

  private addAux(body: FieldReader, sampleId: TimedSampleId): void {
    const { cpu, tid, time } = sampleId;
    // This is `aux_offset`, which counts all bytes ever written to the ring buffer.
    const position = body.u64AsNumber();
    const size = body.u64AsNumber();
    const flags = body.u32();
    this.auxRecords.push({ position, size, flags, cpu, tid, time, recordOffset: this.recordOffset });
    this.noteThread(sampleId);
  }

  private addItraceStart(body: FieldReader, sampleId: TimedSampleId): void {
    const { cpu, time } = sampleId;
    const earliest = this.traceStartByCpu.get(cpu);
    if (earliest === undefined || time < earliest) this.traceStartByCpu.set(cpu, time);
    this.noteThread({ ...sampleId, pid: body.i32(), tid: body.i32() });
  }

  private addCpuWideSwitch(body: FieldReader, sampleId: TimedSampleId, misc: number): void {
    // The body is `next_prev_pid` and then `next_prev_tid`.
    const nextPrevTid = body.takeLast(4).i32();
    this.addSwitch(sampleId, misc, nextPrevTid);
  }

  /**
   * Notes which thread runs on a CPU from now on. `nextPrevTid` is the next thread of a switch out, the
   * previous thread of a switch in, or -1 if it is unknown.
   */
  private addSwitch(sampleId: TimedSampleId, misc: number, nextPrevTid: number): void {
    const { cpu, tid, time } = sampleId;
    const isOut = (misc & Misc.SWITCH_OUT) !== 0;
    this.noteThread(sampleId);
    this.samples.addSwitch(tid, time, isOut);
    if (!this.traceInfo) return;
    if (!this.cpusWithSwitches.has(cpu)) {
      // A CPU's first switch also tells which thread ran there until then.
      this.cpusWithSwitches.add(cpu);
      this.switches.push({ cpu, time: 0n, tid: isOut ? tid : nextPrevTid });
    }
    this.switches.push({ cpu, time, tid: isOut ? nextPrevTid : tid });
  }

  private addAuxtrace(body: FieldReader, traceOffset: number): void {
    const { position, tid, cpu, size: statedSize } = readAuxtrace(body);
    // A file that was cut short holds less trace than the record states.
    const size = Math.min(statedSize, this.fileSize - traceOffset);
    if (size > 0) this.buffers.push({ offset: traceOffset, size, position, cpu, tid, time: this.latestTime });
  }

  private addFeature(body: FieldReader, recordEnd: number): void {
    const feature = body.u64AsNumber();
    const section = { offset: recordEnd - body.remaining, size: body.remaining };
    this.privateExtents.push(...privatePartOfFeature(feature, section));
    this.features.add(feature, body);
  }

  private addTimeConv(body: FieldReader): void {
    this.clock = readTimeConv(body) ?? this.clock;
  }

  private addAuxtraceInfo(body: FieldReader): void {
    // A capture has one such record, so any other is a record whose type is damaged.
    if (this.traceInfo) throw new RangeError("a second AUXTRACE_INFO");
    const auxtraceType = body.u32();
    body.skip(4); // reserved__
    this.traceInfo = parseTraceMetadata(traceKindOf(auxtraceType), body);
    this.firstOffsets.auxtraceInfo = this.recordOffset;
  }
}
