// Simulates one `perf record -e arm_spe//`. The caller supplies samples for each thread, and the session
// gives them times, encodes them, and writes the records that Linux would. It also keeps each sample, so that
// a test can compare a decoder's rows with them.

import { ByteWriter, type Integer } from "../bytes.ts";
import { type Origin, PerfData } from "../perf/perf-data.ts";
import { AuxtraceType, PMU_TYPE, START_NS } from "../perf/records.ts";
import type { Settings } from "../perf/settings.ts";
import { loadProgram, type ProgramName } from "../program.ts";
import { type Sample, writeSample } from "./sample.ts";
import type { RecordedSample } from "./truth.ts";

export interface SpeSettings extends Partial<Settings> {
  /** The version of the AUXTRACE_INFO record. The default is 2, and version 1 names no CPU models. */
  metadataVersion?: 1 | 2;
  /** The words of the AUXTRACE_INFO record, in place of those that perf would write. */
  metadata?: Integer[];
}

export interface PlayOptions {
  /** Whether records have a Context packet. By default they do. */
  context?: boolean;
  /** Whether records have a Timestamp packet. By default they do. */
  timestamps?: boolean;
  /** The ID in the context packets, if it is not the thread's own, as in a PID namespace. */
  hostTid?: number;
  /** The size to which records are padded. The default is 64, and 0 means no padding. */
  recordBytes?: number;
  /** The AuxFlag bits of the AUX record. */
  flags?: number;
  /** How far the clock of perf's records is ahead of the clock of the samples. */
  clockOffsetNs?: number;
  /** Bytes to put after the last whole record. */
  tail?: Uint8Array;
  /** Gives the time from the previous sample to this one. The default is a microsecond. */
  intervalNs?: (sample: Sample, index: number) => number;
}

/** The bits of the event's `config`, named as in the PMU's sysfs `format` folder. */
export const SpeConfig = { TS_ENABLE: 1, JITTER: 1 << 16 } as const;

export const NS_PER_TICK = 40;
/** The time from which threads can be sampled, which is after the records of their program's exec. */
export const FIRST_SAMPLE_NS = START_NS + 40_000;

/** The time on perf's clock at which the hardware counter was zero. */
const TIME_ZERO = -5_000_000_000;
const CPU_BLOCK_MAGIC = 0x1010101010101010n;
const MIN_INTERVAL = 1024;
const METADATA_HEADER_WORDS = 4;

/** Converts a time on perf's clock to the value of the hardware counter. */
export const ticksAt = (time: number): number => Math.floor((time - TIME_ZERO) / NS_PER_TICK);

/** Returns the 64-bit words of the AUXTRACE_INFO record, as tools/perf/util/arm-spe.h lays them out. */
function speMetadata(midrs: readonly number[], version: 1 | 2, hasPerCpuBuffers: boolean): Integer[] {
  if (version === 1) return [PMU_TYPE, Number(hasPerCpuBuffers)];
  const cpuBlocks = midrs.flatMap((midr, cpu) => {
    const eventFilter = 0;
    const parameters = [midr, PMU_TYPE, MIN_INTERVAL, eventFilter];
    return [CPU_BLOCK_MAGIC, cpu, parameters.length, ...parameters];
  });
  return [version, METADATA_HEADER_WORDS, PMU_TYPE, midrs.length, ...cpuBlocks];
}

export class SpeSession {
  readonly file: PerfData;
  /** Every sample written so far, which is what a decoder should find. */
  readonly recordedSamples: RecordedSample[] = [];
  /** Each AUX buffer's index and the number of bytes written to it, by CPU and thread. */
  private readonly auxBuffers = new Map<string, { index: number; head: number }>();

  /** `midrs` has the model of each CPU, as its MIDR_EL1. */
  constructor(
    readonly midrs: readonly number[],
    { metadataVersion = 2, metadata, ...settings }: SpeSettings = {},
  ) {
    this.file = new PerfData({ pmu: "arm_spe_0", cpus: midrs.length, midr: midrs[0], ...settings });
    this.file.timeConv(NS_PER_TICK, TIME_ZERO);
    this.file.auxtraceInfo(
      AuxtraceType.ARM_SPE,
      metadata ?? speMetadata(midrs, metadataVersion, !settings.perThread),
    );
  }

  /** Writes the records of an exec, and of the threads that the program then starts. */
  start(pid: number, name: ProgramName, tids: readonly number[] = []): void {
    const { path, bias } = loadProgram(name);
    this.file.exec({ pid, time: START_NS }, name).mapBinary({ pid, time: START_NS + 1 }, path, bias);
    for (const tid of tids) this.file.fork({ pid, tid, time: START_NS + 2 }, { pid });
  }

  /** Writes one AUX record with arbitrary bytes. They add nothing to the truth. */
  buffer(origin: Origin & { time: number }, data: Uint8Array, flags = 0): void {
    const queue = this.file.queueOf(origin);
    const key = `${queue.cpu} ${queue.tid}`;
    const indexIfNew = this.file.settings.perThread ? this.auxBuffers.size : queue.index;
    const buffer = this.auxBuffers.get(key) ?? { index: indexIfNew, head: 0 };
    this.file.aux(origin, buffer.head, data.length, flags);
    this.file.auxtrace(origin.time + 1, { ...queue, index: buffer.index }, buffer.head, data);
    this.auxBuffers.set(key, { ...buffer, head: buffer.head + data.length });
  }

  /**
   * Writes a thread's samples from `origin.time` on as one AUX record. Returns the time when the CPU is free.
   */
  play(origin: Origin & { time: number }, samples: readonly Sample[], options: PlayOptions = {}): number {
    const { context = true, timestamps = true, recordBytes = 64, flags, tail, intervalNs } = options;
    const { pid, tid = pid, cpu = 0 } = origin;
    const bufferCpu = this.file.queueOf(origin).cpu;
    const midr = this.midrs[cpu];
    const contextId = context ? (options.hostTid ?? tid) : undefined;
    const out = new ByteWriter();
    let { time } = origin;
    for (const [index, sample] of samples.entries()) {
      time += Math.round(intervalNs?.(sample, index) ?? 1000);
      const ticks = timestamps ? ticksAt(time) : undefined;
      writeSample(out, sample, { context: contextId, ticks, size: recordBytes });
      // A decoder sees the time only as precisely as the counter ticks.
      const decodedTime = ticks && TIME_ZERO + ticks * NS_PER_TICK;
      this.recordedSamples.push({ sample, cpu: bufferCpu, midr, tid, time: decodedTime });
    }
    if (tail) out.bytes(tail);
    const recordTime = time + NS_PER_TICK + (options.clockOffsetNs ?? 0);
    this.buffer({ ...origin, time: recordTime }, out.view(), flags);
    return time + 10 * NS_PER_TICK;
  }
}
