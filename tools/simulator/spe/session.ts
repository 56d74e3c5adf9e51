import { ByteWriter, type Integer } from "../bytes.ts";
import { type Origin, PerfData } from "../perf/perf-data.ts";
import { AuxtraceType, PMU_TYPE, START_NS } from "../perf/records.ts";
import type { Settings } from "../perf/settings.ts";
import { loadProgram, type ProgramName } from "../program.ts";
import { type Sample, writeSample } from "./sample.ts";
import type { PlayedSample } from "./truth.ts";

export interface SpeSettings extends Partial<Settings> {
  /** Version 1 names no CPU models. By default 2. */
  metadataVersion?: 1 | 2;
  /** The words of the AUXTRACE_INFO record, in place of those that perf would write. */
  metadata?: Integer[];
}

export interface PlayOptions {
  /** Whether records have a context packet, and a timestamp. By default they have both. */
  context?: boolean;
  timestamps?: boolean;
  /** The ID in the context packets, if it is not the thread's own, as in a PID namespace. */
  hostTid?: number;
  /** The size that records are padded to: by default 64. */
  recordBytes?: number;
  /** Of the AUX record. */
  flags?: number;
  /** How far the clock of the records is ahead of that of the samples. */
  clockOffsetNs?: number;
  /** Bytes after the last whole record. */
  tail?: Uint8Array;
  /** The time from the sample before. By default a microsecond. */
  intervalNs?: (sample: Sample, index: number) => number;
}

/** Bits of the event's `config`. */
export const SpeConfig = { TS_ENABLE: 1, JITTER: 1 << 16 } as const;

export const NS_PER_TICK = 40;
/** When threads can first be sampled: after the records that `start` writes. */
export const FIRST_SAMPLE_NS = START_NS + 40_000;

const TIME_ZERO = -5_000_000_000;
const CPU_BLOCK_MAGIC = 0x1010101010101010n;
const MIN_INTERVAL = 1024;

export const ticksAt = (time: number): number => Math.floor((time - TIME_ZERO) / NS_PER_TICK);

/** The words of the AUXTRACE_INFO record. */
export function speMetadata(midrs: readonly number[], version: 1 | 2, perCpu = true): Integer[] {
  if (version === 1) return [PMU_TYPE, Number(perCpu)];
  const blocks = midrs.flatMap((midr, cpu) => [CPU_BLOCK_MAGIC, cpu, 4, midr, PMU_TYPE, MIN_INTERVAL, 0]);
  return [version, 4, PMU_TYPE, midrs.length, ...blocks];
}

/** One `perf record -e arm_spe//`. */
export class SpeSession {
  readonly file: PerfData;
  /** The truth. */
  readonly played: PlayedSample[] = [];
  private readonly rings = new Map<string, { index: number; head: number }>();

  /** `midrs` has the model of each CPU. */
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

  /** One AUX record with any bytes. They add nothing to the truth. */
  buffer(origin: Origin & { time: number }, data: Uint8Array, flags = 0): void {
    const queue = this.file.queueOf(origin);
    const key = `${queue.cpu} ${queue.tid}`;
    const ring = this.rings.get(key) ?? { index: queue.cpu < 0 ? this.rings.size : queue.index, head: 0 };
    this.file.aux(origin, ring.head, data.length, flags);
    this.file.auxtrace(origin.time + 1, { ...queue, index: ring.index }, ring.head, data);
    this.rings.set(key, { ...ring, head: ring.head + data.length });
  }

  /** Samples a thread from `origin.time` on, into one AUX record. Returns when the CPU is free again. */
  play(origin: Origin & { time: number }, samples: readonly Sample[], options: PlayOptions = {}): number {
    const { context = true, timestamps = true, recordBytes = 64, flags, tail, intervalNs } = options;
    const { pid, tid = pid, cpu = 0 } = origin;
    const who = { cpu: this.file.queueOf(origin).cpu, midr: this.midrs[cpu], tid };
    const out = new ByteWriter();
    let { time } = origin;
    samples.forEach((sample, n) => {
      time += Math.round(intervalNs?.(sample, n) ?? 1000);
      const ticks = timestamps ? ticksAt(time) : undefined;
      writeSample(out, sample, {
        context: context ? (options.hostTid ?? tid) : undefined,
        ticks,
        size: recordBytes,
      });
      this.played.push({ ...who, sample, time: ticks && TIME_ZERO + ticks * NS_PER_TICK });
    });
    if (tail) out.bytes(tail);
    this.buffer({ ...origin, time: time + NS_PER_TICK + (options.clockOffsetNs ?? 0) }, out.view(), flags);
    return time + 10 * NS_PER_TICK;
  }
}
