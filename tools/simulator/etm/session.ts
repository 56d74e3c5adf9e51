// Simulates one `perf record -e cs_etm//u`. The caller schedules recorded runs of the example programs on
// simulated CPUs, and the session writes the trace and the records that Linux would. It also keeps the truth
// as thread slices, each of which is one thread's time on one CPU. Runs are scheduled in chunks, which are a
// few hundred bytes of trace each.

import { concat, padded } from "../bytes.ts";
import { splitIntoGroups } from "../lists.ts";
import { type Origin, PerfData, type Queue } from "../perf/perf-data.ts";
import { AuxFlag, AuxtraceType, START_NS } from "../perf/records.ts";
import type { Settings } from "../perf/settings.ts";
import { loadProgram } from "../program.ts";
import type { TracedProgram } from "../runs.ts";
import { formatFrames, interleave } from "./frames.ts";
import { Header } from "./packets.ts";
import { type Chunk, loadChunks } from "./chunks.ts";
import {
  type EncodedThreadSlice,
  encodeThreadSlice,
  type ScheduledThread,
  type ThreadSlice,
} from "./thread-slice.ts";
import {
  DEFAULT_SYSTEM,
  etmMetadata,
  sinkIndex,
  TRACERS,
  traceIdForCpu,
  type TraceSystem,
} from "./system.ts";

export interface EtmSettings extends Partial<Settings> {
  /**
   * Selects snapshot mode, which saves only this many bytes at the end of each thread slice. It needs ETE.
   */
  snapshotBytes?: number;
}

export interface RunOptions {
  /** The number of chunks that the program executes before it moves to the next CPU. */
  chunksPerSlice?: number;
  /** The number of chunks after which the run ends early. */
  maxChunks?: number;
  /** The time of the exec. */
  time?: number;
}

/** An AUX ring buffer, with the trace that perf has yet to read from it. */
interface AuxBuffer {
  queue: Queue;
  /** The number of bytes ever written to the buffer. */
  head: number;
  unread: Uint8Array[];
  unreadBytes: number;
}

/** perf wakes up and reads a buffer when this much of it is unread. */
const WAKEUP_BYTES = 2 << 20;
/** The TRBE driver pads each AUX record's trace to a multiple of this, with Ignore packets. */
const TRBE_ALIGNMENT = 64;
/** The time from enabling the tracer to the first instruction, and from the last one to the AUX record. */
const TRACER_LATENCY_NS = 50;
const CONTEXT_SWITCH_NS = 3000;
/** The time from an exec to the moment when the program can first run. */
export const EXEC_NS = 10_000;

/** Linux identifies a sink by a hash of its name. This makes up a distinct value for each sink. */
const sinkHash = (sink: number): number => 0xa5c30000 + 7919 * sink;

export class EtmSession {
  readonly system: TraceSystem;
  readonly file: PerfData;
  /** Everything that ran while it was traced, which is what a decoder should find. */
  readonly threadSlices: ThreadSlice[] = [];
  /** The number of bytes of trace written so far, without padding. */
  traceBytes = 0;
  private readonly snapshotBytes?: number;
  private readonly announcedCpus = new Set<number>();
  private readonly auxBuffers = new Map<string, AuxBuffer>();
  /** The trace of an AUX record that the next thread slice continues. */
  private unfinishedTrace?: Uint8Array;
  private latestTime = START_NS;

  constructor(system: Partial<TraceSystem> = {}, { snapshotBytes, ...settings }: EtmSettings = {}) {
    this.system = { ...DEFAULT_SYSTEM, ...system };
    this.snapshotBytes = snapshotBytes;
    const { cpus, tracer, nsPerTick } = this.system;
    this.file = new PerfData({
      pmu: "cs_etm",
      cpus,
      midr: TRACERS[tracer].midr,
      userOnly: true,
      ...settings,
    });
    this.file.timeConv(nsPerTick);
    this.file.auxtraceInfo(AuxtraceType.CS_ETM, etmMetadata(this.system, snapshotBytes !== undefined));
  }

  /** Writes the records of an exec, and returns the program's recorded run for the caller to schedule. */
  start(pid: number, name: TracedProgram, time = START_NS, cpu = 0): readonly Chunk[] {
    const { path, bias } = loadProgram(name);
    this.file.exec({ pid, time, cpu }, name).mapBinary({ pid, time: time + 1, cpu }, path, bias);
    return loadChunks(name);
  }

  /** Runs a program from exec to exit, on each of `cpus` in turn. Returns the time of the exit. */
  run(pid: number, name: TracedProgram, cpus: number[], options: RunOptions = {}): number {
    const { chunksPerSlice = 40, maxChunks, time: execTime = START_NS } = options;
    const run = this.start(pid, name, execTime, cpus[0]).slice(0, maxChunks);
    const turns = splitIntoGroups(run, chunksPerSlice);
    let time = execTime + EXEC_NS;
    for (const [n, turn] of turns.entries()) {
      time = this.runThreads([{ pid, cpu: cpus[n % cpus.length], chunks: turn }], time);
    }
    this.file.exit({ pid, time, cpu: cpus[(turns.length - 1) % cpus.length] });
    this.latestTime = Math.max(this.latestTime, time);
    return time;
  }

  /**
   * Runs threads at the same time on CPUs that share a sink. All their trace goes to the last thread's AUX
   * buffer. If `endsRecord` is false, the next call continues the same AUX record. Returns the time at which
   * the CPUs are free again.
   */
  runThreads(threads: ScheduledThread[], time: number, { endsRecord = true, flags = 0 } = {}): number {
    for (const { pid, tid, cpu } of threads) this.announceCpu({ pid, tid, cpu, time });
    const encoded = threads.map((thread) => encodeThreadSlice(this.system, thread, time + TRACER_LATENCY_NS));
    for (const slice of encoded) this.threadSlices.push(this.decodablePart(slice));
    const endTime = Math.max(...encoded.map(({ end }) => end)) + TRACER_LATENCY_NS;

    const newTrace = this.sinkOutput(encoded);
    const trace = this.unfinishedTrace ? concat(this.unfinishedTrace, newTrace) : newTrace;
    this.unfinishedTrace = endsRecord ? undefined : trace;
    if (endsRecord) {
      const { pid, tid, cpu } = threads[threads.length - 1];
      this.buffer({ pid, tid, cpu, time: endTime }, trace, flags);
    }
    return endTime + CONTEXT_SWITCH_NS;
  }

  /** Writes ITRACE_START and AUX_OUTPUT_HW_ID, if this is the first time that the CPU traces. */
  announceCpu(origin: Origin & { cpu: number }): void {
    const { cpu } = origin;
    if (this.announcedCpus.has(cpu)) return;
    this.announcedCpus.add(cpu);
    this.file.itraceStart(origin);
    const traceId = traceIdForCpu(this.system, cpu);
    const sink = sinkHash(sinkIndex(this.system, cpu));
    if (this.system.hwIdVersion === "0.0") this.file.hwId(origin, { traceId });
    if (this.system.hwIdVersion === "0.1") this.file.hwId(origin, { traceId, sink, minor: 1 });
  }

  /**
   * Writes one AUX record with arbitrary bytes, as if the sink had stored them. They add nothing to the
   * truth.
   */
  buffer(origin: Origin & { time: number }, data: Uint8Array, flags = 0): void {
    const isRaw = this.system.tracer === "ete";
    const allFlags = flags | (isRaw ? AuxFlag.RAW : 0);
    const buffer = this.auxBufferFor(this.file.queueOf(origin));
    this.latestTime = Math.max(this.latestTime, origin.time + 2);
    this.traceBytes += data.length;

    if (this.snapshotBytes) {
      // In snapshot mode, the offset in an AUX record is that of the end of its trace.
      const saved = data.subarray(-this.snapshotBytes);
      buffer.head += data.length;
      this.file.aux(origin, buffer.head, data.length, allFlags | AuxFlag.OVERWRITE);
      this.file.auxtrace(origin.time + 1, buffer.queue, buffer.head - saved.length, saved);
      return;
    }

    this.file.aux(origin, buffer.head, data.length, allFlags);
    const aligned = isRaw ? padded(data, TRBE_ALIGNMENT, Header.IGNORE) : data;
    buffer.head += aligned.length;
    buffer.unreadBytes += aligned.length;
    buffer.unread.push(aligned);
    if (buffer.unreadBytes >= WAKEUP_BYTES) this.drain(buffer, origin.time + 1);
  }

  /** Reads what is left in the AUX buffers, as perf does when it stops. */
  finish(): PerfData {
    const buffers = [...this.auxBuffers.values()].sort((a, b) => a.queue.index - b.queue.index);
    for (const buffer of buffers) {
      if (buffer.unreadBytes > 0) this.drain(buffer, this.latestTime + 10);
    }
    return this.file;
  }

  private auxBufferFor(queue: Queue): AuxBuffer {
    const key = `${queue.cpu} ${queue.tid}`;
    let buffer = this.auxBuffers.get(key);
    if (!buffer) {
      const index = this.file.settings.perThread ? this.auxBuffers.size : queue.index;
      buffer = { queue: { ...queue, index }, head: 0, unread: [], unreadBytes: 0 };
      this.auxBuffers.set(key, buffer);
    }
    return buffer;
  }

  /** Moves a buffer's unread trace into an AUXTRACE record. */
  private drain(buffer: AuxBuffer, time: number): void {
    this.file.auxtrace(time, buffer.queue, buffer.head - buffer.unreadBytes, Buffer.concat(buffer.unread));
    buffer.unread = [];
    buffer.unreadBytes = 0;
  }

  /** Returns the bytes that the sink stores: raw trace for a TRBE, and formatter frames for an ETR. */
  private sinkOutput(encoded: EncodedThreadSlice[]): Uint8Array {
    if (this.system.tracer === "ete") {
      if (encoded.length > 1) throw new Error("a TRBE serves one CPU");
      return encoded[0].trace;
    }
    const sources = encoded.map((slice) => ({
      traceId: traceIdForCpu(this.system, slice.threadSlice.cpu),
      data: slice.trace,
    }));
    return formatFrames(sources.length > 1 ? interleave(sources) : sources);
  }

  /** In snapshot mode, a decoder can only find what follows the first sync in the bytes that were saved. */
  private decodablePart({ threadSlice, trace, syncs }: EncodedThreadSlice): ThreadSlice {
    if (this.snapshotBytes === undefined) return threadSlice;
    const firstSavedOffset = trace.length - this.snapshotBytes;
    const firstSync = syncs.find(({ offset }) => offset >= firstSavedOffset);
    const firstChunk = firstSync?.chunkIndex ?? threadSlice.chunks.length;
    return {
      ...threadSlice,
      chunks: threadSlice.chunks.slice(firstChunk),
      startTimes: threadSlice.startTimes.slice(firstChunk),
    };
  }
}
