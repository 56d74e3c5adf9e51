import { closeSync, openSync } from "node:fs";
import { concat, cString, type Integer, padded, roundUp, u32, u64, u8 } from "../bytes.ts";
import { loadElf } from "../elf.ts";
import { Container, type Entry, type Layout } from "./container.ts";
import { encodeRecord, Feature, Misc, RecordType, TRACE_EVENT_ID, TRACKING_EVENT_ID } from "./records.ts";
import { DEFAULT_SETTINGS, featuresOf, type Settings, STACK_COPY_BYTES } from "./settings.ts";
import { FileSink, MemorySink, type Sink } from "./sinks.ts";

export interface Task {
  pid: number;
  /** By default the PID. */
  tid?: number;
}

/** Whose record it is, and when and where it was made. The time also gives its place in the file. */
export interface Origin extends Task {
  time: Integer;
  /** By default 0. */
  cpu?: number;
}

/** What an ordinary sample has if the settings ask for it. */
export interface SampleDetails {
  period?: number;
  stack?: Uint8Array;
}

export interface Mapping {
  path: string;
  start: Integer;
  length: Integer;
  offset?: Integer;
  buildId?: Uint8Array;
  /** By default true. */
  executable?: boolean;
  /** More bits of `prot`. */
  marks?: number;
}

/** A trace buffer: a CPU's, or in per-thread mode a thread's. The other one of the two is -1. */
export interface Queue {
  index: number;
  cpu: number;
  tid: number;
}

export interface HardwareId {
  traceId: number;
  sink?: number;
  minor?: number;
  major?: number;
}

type TimedEntry = Entry & { time: Integer };

const PAGE_BYTES = 4096;
const BUILD_ID_BYTES = 20;
const KERNEL = "[kernel.kallsyms]";
const Protection = { READ_WRITE: 3, READ_EXECUTE: 5 };
const MAP_PRIVATE = 2;
const REGS_ABI_64 = 2;
/** Device, inode and generation. */
const FILE_IDENTITY = concat(u32(259, 2), u64(1000, 0));

const ids = ({ pid, tid = pid }: Task) => u32(pid, tid);
const byTime = (a: TimedEntry, b: TimedEntry) => (a.time < b.time ? -1 : a.time > b.time ? 1 : 0);

/** Collects the records of one `perf record` on arm64 Linux, and writes them in the order of their times. */
export class PerfData {
  readonly settings: Settings;
  /** By bit. Delete or replace sections to make an odd capture. */
  readonly features: Map<number, Uint8Array>;
  private readonly synthesized: Uint8Array[] = [];
  private readonly entries: TimedEntry[] = [];
  private readonly buildIds = new Map<string, Uint8Array>();

  constructor(settings: Partial<Settings> = {}) {
    this.settings = { ...DEFAULT_SETTINGS, ...settings };
    this.features = featuresOf(this.settings);
  }

  /** Any bytes at all, placed among the records by `time`. Equal times keep the order of the calls. */
  raw(time: Integer, record: Uint8Array): this {
    this.entries.push({ time, record });
    return this;
  }

  /** A record of the kernel's: `body` and the trailer. */
  record(
    origin: Origin,
    type: number,
    body: Uint8Array,
    misc = 0,
    eventId: number = TRACKING_EVENT_ID,
  ): this {
    const trailer = [ids(origin)];
    if (this.settings.timed) trailer.push(u64(origin.time));
    if (this.settings.cpuInTrailer) trailer.push(u32(origin.cpu ?? 0, 0));
    return this.raw(origin.time, encodeRecord(type, concat(body, ...trailer, u64(eventId)), misc));
  }

  /** perf's time is `zero + ticks * nsPerTick`. */
  timeConv(nsPerTick: number, zero: Integer = 0): this {
    const shift = 21;
    const body = concat(u64(shift, Math.round(nsPerTick * 2 ** shift), zero, 0, 2n ** 56n - 1n), u8(1, 1));
    this.synthesized.push(encodeRecord(RecordType.TIME_CONV, padded(body)));
    return this;
  }

  auxtraceInfo(type: number, words: Integer[]): this {
    this.synthesized.push(encodeRecord(RecordType.AUXTRACE_INFO, concat(u32(type, 0), u64(...words))));
    return this;
  }

  /** A thread takes a name. */
  comm(origin: Origin, name: string): this {
    return this.record(origin, RecordType.COMM, concat(ids(origin), cString(name)));
  }

  exec(origin: Origin, name: string): this {
    return this.record(origin, RecordType.COMM, concat(ids(origin), cString(name)), Misc.COMM_EXEC);
  }

  fork(child: Origin, parent: Task): this {
    return this.taskRecord(RecordType.FORK, child, parent);
  }

  exit(origin: Origin, parent: Task = { pid: 1 }): this {
    return this.taskRecord(RecordType.EXIT, origin, parent);
  }

  mmap(origin: Origin, mapping: Mapping): this {
    return this.mmap2(origin, mapping, Misc.USER);
  }

  /** Maps the code of a 64-bit binary of the symfs, `bias` above its link address, with its build ID. */
  mapBinary(origin: Origin, path: string, bias: Integer = 0): this {
    const { code, buildId } = loadElf(path);
    const slack = code.offset % PAGE_BYTES;
    const start = BigInt(bias) + code.address - BigInt(slack);
    const length = roundUp(slack + code.bytes.length, PAGE_BYTES);
    return this.mmap(origin, { path, start, length, offset: code.offset - slack, buildId });
  }

  /** The kernel's text, whose symbol `_text` is at `start`. */
  mapKernel({ start, length, buildId }: Pick<Mapping, "start" | "length" | "buildId">): this {
    const origin = { pid: -1, tid: 0, time: 0 };
    const path = `${KERNEL}_text`;
    if (this.settings.buildIdInMmap) {
      return this.mmap2(origin, { path, start, length, offset: start, buildId }, Misc.KERNEL);
    }
    if (buildId) this.listBuildId(KERNEL, buildId, Misc.KERNEL);
    return this.record(
      origin,
      RecordType.MMAP,
      concat(ids(origin), u64(start, length, start), cString(path)),
      Misc.KERNEL,
    );
  }

  mapModule({ path, start, length, buildId }: Mapping): this {
    return this.mmap2({ pid: -1, tid: 0, time: 0 }, { path, start, length, buildId }, Misc.KERNEL);
  }

  /** An ordinary sample, with the default trailer. `chain` is its address, then those that its callers return to. */
  sample(origin: Origin & SampleDetails, chain: Integer[], eventId: number = TRACE_EVENT_ID): this {
    const inKernel = (address: Integer) => BigInt(address) >> 63n > 0n;
    const marked = chain.flatMap((address, n) =>
      n > 0 && inKernel(address) === inKernel(chain[n - 1])
        ? [address]
        : [inKernel(address) ? -128 : -512, address],
    );
    const body = [u64(eventId, chain[0]), ids(origin), u64(origin.time), u32(origin.cpu ?? 0, 0)];
    if (this.settings.samplePeriods) body.push(u64(origin.period ?? 1));
    if (this.settings.callChains) body.push(u64(marked.length, ...marked));
    if (this.settings.stackCopies) {
      const { stack = u8() } = origin;
      body.push(u64(REGS_ABI_64, 0, 0, 0, chain[0]));
      body.push(
        u64(STACK_COPY_BYTES),
        concat(stack, new Uint8Array(STACK_COPY_BYTES - stack.length)),
        u64(stack.length),
      );
    }
    const misc = inKernel(chain[0]) ? Misc.KERNEL : Misc.USER;
    return this.raw(origin.time, encodeRecord(RecordType.SAMPLE, concat(...body), misc));
  }

  /** With `other`, the next or the previous task, the record is a CPU-wide one. */
  contextSwitch(origin: Origin, direction: "in" | "out", other?: Task): this {
    const misc = direction === "out" ? Misc.SWITCH_OUT : 0;
    if (other) return this.record(origin, RecordType.SWITCH_CPU_WIDE, ids(other), misc);
    return this.record(origin, RecordType.SWITCH, u8(), misc);
  }

  lost(origin: Origin, count: number): this {
    return this.record(origin, RecordType.LOST, u64(TRACKING_EVENT_ID, count));
  }

  itraceStart(origin: Origin): this {
    return this.record(origin, RecordType.ITRACE_START, ids(origin), 0, TRACE_EVENT_ID);
  }

  hwId(origin: Origin, { traceId, sink = 0, minor = 0, major = 0 }: HardwareId): this {
    const value = (BigInt(major) << 60n) | (BigInt(minor) << 56n) | (BigInt(sink) << 8n) | BigInt(traceId);
    return this.record(origin, RecordType.AUX_OUTPUT_HW_ID, u64(value), 0, TRACE_EVENT_ID);
  }

  aux(origin: Origin, offset: Integer, size: Integer, flags = 0): this {
    return this.record(origin, RecordType.AUX, u64(offset, size, flags), 0, TRACE_EVENT_ID);
  }

  /** The buffer that the trace of `origin` goes to. */
  queueOf({ pid, tid = pid, cpu = 0 }: Omit<Origin, "time">): Queue {
    return this.settings.perThread ? { index: 0, cpu: -1, tid } : { index: cpu, cpu, tid: -1 };
  }

  /** `data` is padded to 8 bytes. */
  auxtrace(time: Integer, queue: Queue, offset: Integer, data: Uint8Array): this {
    const trace = padded(data);
    const reference = BigInt(time) ^ (BigInt(queue.index) << 48n);
    const body = concat(u64(trace.length, offset, reference), u32(queue.index, queue.tid, queue.cpu, 0));
    this.entries.push({ time, record: encodeRecord(RecordType.AUXTRACE, body), trace });
    return this;
  }

  toBuffer(layout: Layout = {}): Buffer<ArrayBuffer> {
    const sink = new MemorySink();
    this.write(sink, layout);
    return sink.toBuffer();
  }

  /** `produce` can add records without end: each `flush` writes and forgets those that have gathered. */
  writeFile(path: string, layout: Layout = {}, produce?: (flush: () => void) => void): void {
    const descriptor = openSync(path, "w");
    try {
      this.write(new FileSink(descriptor), layout, produce);
    } finally {
      closeSync(descriptor);
    }
  }

  private write(sink: Sink, layout: Layout, produce?: (flush: () => void) => void): void {
    const container = new Container(sink, this.settings, layout);
    const writeRound = () => container.round(this.entries.toSorted(byTime));
    container.begin(this.features, this.synthesized);
    produce?.(() => {
      writeRound();
      this.entries.length = 0;
    });
    writeRound();
    container.end(this.features);
  }

  private taskRecord(type: number, origin: Origin, parent: Task): this {
    const tasks = u32(origin.pid, parent.pid, origin.tid ?? origin.pid, parent.tid ?? parent.pid);
    return this.record(origin, type, concat(tasks, u64(origin.time)));
  }

  private mmap2(origin: Origin, mapping: Mapping, mode: number): this {
    const { path, start, length, offset = 0, buildId, executable = true, marks = 0 } = mapping;
    const inline = buildId && this.settings.buildIdInMmap;
    if (buildId && !inline) this.listBuildId(path, buildId, mode);
    const identity = inline ? concat(u32(buildId.length), padded(buildId, BUILD_ID_BYTES)) : FILE_IDENTITY;
    const protection = u32(
      (executable ? Protection.READ_EXECUTE : Protection.READ_WRITE) | marks,
      MAP_PRIVATE,
    );
    const body = concat(ids(origin), u64(start, length, offset), identity, protection, cString(path));
    const misc = mode | (inline ? Misc.MMAP_BUILD_ID : 0) | (executable ? 0 : Misc.MMAP_DATA);
    return this.record(origin, RecordType.MMAP2, body, misc);
  }

  private listBuildId(binary: string, buildId: Uint8Array, mode: number): void {
    const body = concat(u32(-1), padded(buildId, BUILD_ID_BYTES), u32(buildId.length), cString(binary, 64));
    this.buildIds.set(binary, encodeRecord(0, body, mode | Misc.BUILD_ID_SIZE));
    this.features.set(Feature.BUILD_ID, concat(...this.buildIds.values()));
  }
}
