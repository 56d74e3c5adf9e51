import type { Extent } from "../base/interval.ts";
import { type Fields, parsesWhole, toHex } from "../io/fields.ts";
import type { Attribute, Events, Origin } from "./events.ts";
import { type Features, privatePart } from "./features.ts";
import { HEADER_BYTES } from "./record-header.ts";
import { readBuffer } from "./record-text.ts";
import { Misc, RecordType, SimpleperfType } from "./record-types.ts";
import { parseSample } from "./samples.ts";
import type { AuxRecord, TraceBuffer } from "./segments.ts";
import { copiesStacks } from "./stack-copies.ts";
import type { MapEvent, TaskEvent } from "./tasks.ts";
import { emptyTraceInfo, type HardwareId, parseMetadata, type TraceInfo } from "./trace-info.ts";

/** The fields of TIME_CONV, as core/base/clock.h has them. */
export interface Clock {
  shift: number;
  multiplier: bigint;
  zero: bigint;
  cycles: bigint;
  mask: bigint;
}

/** From `time` on, `tid` runs on `cpu`. */
export interface Switch {
  cpu: number;
  time: bigint;
  tid: number;
}

type DatedOrigin = Required<Origin>;
type KernelRecordParser = (body: Fields, origin: DatedOrigin, misc: number) => unknown;

const SEEK_POINT_BYTES = 1 << 20;
const ALL_BITS = 2n ** 64n - 1n;
/** The second is simpleperf's own. */
const [PROT_EXEC, PROT_JIT] = [4, 0x4000];

/** Keeps what each record says, in the order of the file. */
export class Collector {
  readonly counts = new Map<number, number>();
  readonly taskEvents: TaskEvent[] = [];
  readonly auxRecords: AuxRecord[] = [];
  readonly buffers: TraceBuffer[] = [];
  readonly hardwareIds: HardwareId[] = [];
  readonly switches: Switch[] = [];
  /** By event. */
  readonly samples = new Map<number, number>();
  /** The events with stack copies whose call chains have callers in user space, as simpleperf unwinds them. */
  readonly unwound = new Set<number>();
  readonly privateExtents: Extent[] = [];
  /** When each CPU first traced. */
  readonly started = new Map<number, bigint>();
  clock: Clock = { shift: 0, multiplier: 1n, zero: 0n, cycles: 0n, mask: ALL_BITS };
  info?: TraceInfo;
  lostRecords = 0;
  lostSamples = 0;
  /** Records that are too short for their type. */
  malformed = 0;
  /** The file offsets of the first of each. A compressed record has that of the record which holds it. */
  readonly firstAt: Partial<Record<"info" | "lost" | "lostSamples" | "malformed", number>> = {};
  /** Offsets of records from which the file can be read on. */
  readonly seekPoints: number[] = [];

  /** The newest time so far. In a recording without times, the records are numbered instead. */
  private now = 0n;
  private offset = 0;
  private readonly seenThreads = new Set<number>();
  private readonly switchedCpus = new Set<number>();

  private readonly kernelRecords = new Map<number, KernelRecordParser>([
    [RecordType.MMAP, (body, origin, misc) => this.addMapping(body, origin, misc, false)],
    [RecordType.MMAP2, (body, origin, misc) => this.addMapping(body, origin, misc, true)],
    [RecordType.COMM, (body, origin, misc) => this.addName(body, origin, misc)],
    [RecordType.FORK, (body, origin, misc) => this.addFork(body, origin, misc)],
    [RecordType.LOST, (body) => this.addLost(body)],
    [RecordType.LOST_SAMPLES, (body, _, misc) => this.addLostSamples(body, misc)],
    [RecordType.AUX, (body, origin) => this.addAux(body, origin)],
    [RecordType.ITRACE_START, (body, origin) => this.addStart(body, origin)],
    [RecordType.SWITCH, (_, origin, misc) => this.addSwitch(origin, misc, -1)],
    [
      RecordType.SWITCH_CPU_WIDE,
      (body, origin, misc) => this.addSwitch(origin, misc, body.takeLast(4).i32()),
    ],
    [RecordType.AUX_OUTPUT_HW_ID, (body, { cpu }) => this.hardwareIds.push({ cpu, value: body.u64() })],
  ]);

  private readonly perfRecords = new Map<number, (body: Fields, misc: number, end: number) => void>([
    [RecordType.ATTR, (body) => this.events.addRecord(body)],
    [RecordType.SAMPLE, (body, misc) => this.countSample(body, misc)],
    [SimpleperfType.EVENT_ID, (body) => this.events.addIds(body)],
    ...[SimpleperfType.KERNEL_SYMBOL, SimpleperfType.SPLIT, SimpleperfType.SPLIT_END].map(
      (type) => [type, (body: Fields) => this.features.simpleperf.addRecord(type, body)] as const,
    ),
    [RecordType.ID_INDEX, (body) => this.events.addIndex(body)],
    [RecordType.FEATURE, (body, _, end) => this.addFeature(body, end)],
    [RecordType.BUILD_ID, (body, misc) => this.features.addBuildId(misc, body)],
    [RecordType.TIME_CONV, (body) => this.setClock(body)],
    [RecordType.AUXTRACE_INFO, (body) => this.setInfo(body)],
    [RecordType.AUXTRACE, (body, _, end) => this.addBuffer(body, end)],
  ]);

  constructor(
    private readonly events: Events,
    private readonly features: Features,
    private readonly fileSize: number,
  ) {}

  add(type: number, misc: number, body: Fields, end: number): void {
    this.counts.set(type, (this.counts.get(type) ?? 0) + 1);
    if (!Number.isNaN(end)) this.offset = end - body.remaining - HEADER_BYTES;
    if (this.offset >= (this.seekPoints.at(-1) ?? 0) + SEEK_POINT_BYTES) this.seekPoints.push(this.offset);
    const [ofKernel, ofPerf] = [this.kernelRecords.get(type), this.perfRecords.get(type)];
    if (!ofKernel && !ofPerf) return;
    if (
      !parsesWhole(() => (ofKernel ? ofKernel(body, this.originOf(body), misc) : ofPerf?.(body, misc, end)))
    ) {
      this.malformed++;
      this.firstAt.malformed ??= this.offset;
    }
  }

  private addLost(body: Fields): void {
    this.lostRecords += body.takeLast(8).size();
    this.firstAt.lost ??= this.offset;
  }

  private addLostSamples(body: Fields, misc: number): void {
    // Those that a BPF filter has dropped were not wanted.
    if (misc & Misc.LOST_SAMPLES_BPF) return;
    this.lostSamples += body.size();
    this.firstAt.lostSamples ??= this.offset;
  }

  private originOf(body: Fields): DatedOrigin {
    const origin = this.events.takeOrigin(body);
    origin.time ??= ++this.now;
    if (origin.time > this.now) this.now = origin.time;
    return origin as DatedOrigin;
  }

  /** A thread that was running before perf came may be named by no other record. */
  private see({ pid, tid, time }: DatedOrigin): void {
    if (tid < 0 || this.seenThreads.has(tid)) return;
    this.seenThreads.add(tid);
    this.taskEvents.push({ kind: "seen", time, pid, tid });
  }

  private addMapping(body: Fields, { time }: DatedOrigin, misc: number, isVersion2: boolean): void {
    const mode = misc & Misc.MODE;
    if (mode === Misc.MODE_GUEST_KERNEL || mode === Misc.MODE_GUEST_USER) return;
    const [pid, tid, start, length, offset] = [body.i32(), body.i32(), body.u64(), body.u64(), body.u64()];
    const inKernel = mode === Misc.MODE_KERNEL || pid === -1;
    let executable = !(misc & Misc.MMAP_DATA);
    let buildId: MapEvent["buildId"];
    let protection = 0;
    if (isVersion2) {
      const identity = body.bytes(24);
      if (misc & Misc.MMAP_BUILD_ID && identity[0]) buildId = toHex(identity.subarray(4, 4 + identity[0]));
      protection = body.take(8).u32();
      executable ||= (protection & PROT_EXEC) !== 0;
    }
    const path = body.text();
    this.taskEvents.push({
      kind: "map",
      time,
      pid,
      tid,
      start,
      length,
      offset,
      path,
      buildId,
      executable,
      inKernel,
      isJit: (protection & PROT_JIT) !== 0,
    });
  }

  private addName(body: Fields, { time }: DatedOrigin, misc: number): void {
    const kind = misc & Misc.COMM_EXEC ? "exec" : "name";
    this.taskEvents.push({ kind, time, pid: body.i32(), tid: body.i32(), name: body.text() });
  }

  private addFork(body: Fields, { time }: DatedOrigin, misc: number): void {
    const [pid, parentPid, tid, parentTid] = body.list(() => body.i32(), 4);
    const synthesized = (misc & Misc.FORK_SYNTHESIZED) !== 0;
    this.taskEvents.push({ kind: "fork", time, pid, tid, parentPid, parentTid, synthesized });
  }

  private addAux(body: Fields, origin: DatedOrigin): void {
    const { cpu, tid, time } = origin;
    this.auxRecords.push({
      position: body.size(),
      size: body.size(),
      flags: body.u32(),
      cpu,
      tid,
      time,
      at: this.offset,
    });
    this.see(origin);
  }

  private addStart(body: Fields, origin: DatedOrigin): void {
    const first = this.started.get(origin.cpu) ?? origin.time;
    this.started.set(origin.cpu, origin.time < first ? origin.time : first);
    this.see({ ...origin, pid: body.i32(), tid: body.i32() });
  }

  /** `other` is the thread before or after, where the record names it. */
  private addSwitch(origin: DatedOrigin, misc: number, other: number): void {
    const { cpu, tid, time } = origin;
    const isOut = (misc & Misc.SWITCH_OUT) !== 0;
    if (!this.switchedCpus.has(cpu)) this.switches.push({ cpu, time: 0n, tid: isOut ? tid : other });
    this.switchedCpus.add(cpu);
    this.switches.push({ cpu, time, tid: isOut ? other : tid });
    this.see(origin);
  }

  private addBuffer(body: Fields, offset: number): void {
    const { position, tid, cpu, size: stated } = readBuffer(body);
    const size = Math.min(stated, this.fileSize - offset);
    if (size > 0) this.buffers.push({ offset, size, position, cpu, tid, time: this.now });
  }

  private countSample(body: Fields, misc: number): void {
    const event = this.events.eventOfSample(body);
    this.samples.set(event, (this.samples.get(event) ?? 0) + 1);
    const attribute = this.events.attributes[event] as Attribute | undefined;
    if (!attribute || !copiesStacks(attribute) || this.unwound.has(event)) return;
    const { frames } = parseSample(attribute, misc, body);
    if (frames.some(({ place, isReturn }) => place === "user" && isReturn)) this.unwound.add(event);
  }

  private addFeature(body: Fields, end: number): void {
    const feature = body.size();
    this.privateExtents.push(...privatePart(feature, { offset: end - body.remaining, size: body.remaining }));
    this.features.add(feature, body);
  }

  private setClock(body: Fields): void {
    const [shift, multiplier, zero] = [body.size(), body.u64(), body.u64()];
    if (shift > 63) throw new RangeError("not a shift");
    if (multiplier === 0n) return;
    this.clock = { shift, multiplier, zero, cycles: 0n, mask: ALL_BITS };
    if (body.remaining < 18) return;
    const [cycles, mask, , isShort] = [body.u64(), body.u64(), body.u8(), body.u8()];
    if (isShort) this.clock = { ...this.clock, cycles, mask };
  }

  private setInfo(body: Fields): void {
    // A capture has one. Any other is a record whose type is damaged.
    if (this.info) throw new RangeError("a second AUXTRACE_INFO");
    const info = (this.info = emptyTraceInfo(body.take(8).u32()));
    this.firstAt.info = this.offset;
    // SPE's metadata only names the CPU models.
    if (!parsesWhole(() => parseMetadata(info, body)) && info.kind === "etm") info.units = [];
    if (info.kind === "etm" && !info.units.length) {
      info.unsupported ??= "its CoreSight metadata is damaged, or in a form that Sightline does not know";
    }
  }
}
