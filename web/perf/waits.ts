// Works out for how long threads were off the CPU. A wait lasts from a thread's switch out to its next switch
// in, which `perf record --switch-events` records. A sample of `sched:sched_switch`, taken as the thread
// leaves, says where it waited. A thread can come back on another CPU, and perf writes each CPU's records in
// batches, so the records are gathered while the file is indexed and are matched by time at the end.

import { getOrAdd, lastIndexAtOrBefore } from "../base/collections.ts";
import type { Interval } from "../base/interval.ts";

export interface Waits {
  /**
   * For each sample of a switch, in the order of the file: the offset of its record, and the index of its
   * segment, the run of whole records that it is decoded with.
   */
  record: Float64Array;
  segment: Uint32Array;
  /** The length of the wait that each of those samples begins. It is zero if the wait has no known end. */
  nanoseconds: Float64Array;
  /** The number of waits that no sample says the place of. */
  withoutSample: number;
  /** The time for which all threads were on a CPU, between the first and the last that is known of each. */
  onCpuNanoseconds: number;
}

/** Times count in nanoseconds from the first that was seen, which keeps them exact as numbers. */
interface ThreadSwitches {
  outs: number[];
  ins: number[];
  /** The times of the thread's samples of switches, and their indexes among those of all threads. */
  sampleTimes: number[];
  sampleIndexes: number[];
  /** The first and the last time at which the thread is known to have run. */
  first: number;
  last: number;
}

/** Each CPU's idle task has this thread ID. Its time off the CPU is no wait. */
const IDLE_TID = 0;

const sorted = (times: number[]): Float64Array => Float64Array.from(times).sort();

export class WaitFinder {
  private readonly threads = new Map<number, ThreadSwitches>();
  private readonly records: number[] = [];
  private readonly segments: number[] = [];
  private readonly lastSampleTimeByCpu = new Map<number, number>();
  private origin?: bigint;
  /** From the first sample of a system-wide recording to its last. */
  private sampledTimes?: Interval<number>;

  /** Adds a PERF_RECORD_SWITCH or PERF_RECORD_SWITCH_CPU_WIDE. */
  addSwitch(tid: number, time: bigint, isOut: boolean): void {
    const thread = this.noteRunning(tid, time);
    (isOut ? thread.outs : thread.ins).push(this.relative(time));
  }

  /** Adds the sample that was taken as a thread left a CPU. `record` is its offset. */
  addSwitchSample(tid: number, time: bigint, record: number, segment: number): void {
    const thread = this.noteRunning(tid, time);
    thread.sampleTimes.push(this.relative(time));
    thread.sampleIndexes.push(this.records.length);
    this.records.push(record);
    this.segments.push(segment);
  }

  /**
   * Stands in for the switch records, if a capture has none but samples every switch of its CPUs. The thread
   * that leaves a CPU must then have come in at that CPU's previous sample.
   */
  inferSwitches(tid: number, time: bigint, cpu: number): void {
    this.addSwitch(tid, time, /* isOut */ true);
    const cameIn = this.lastSampleTimeByCpu.get(cpu);
    if (cameIn !== undefined) this.noteRunning(tid, time).ins.push(cameIn);
    this.lastSampleTimeByCpu.set(cpu, this.relative(time));
  }

  /** Notes that a thread was on a CPU at this time. */
  noteRunning(tid: number, time: bigint): ThreadSwitches {
    const at = this.relative(time);
    const thread = getOrAdd(this.threads, tid, () => ({
      outs: [],
      ins: [],
      sampleTimes: [],
      sampleIndexes: [],
      first: at,
      last: at,
    }));
    thread.first = Math.min(thread.first, at);
    thread.last = Math.max(thread.last, at);
    return thread;
  }

  /**
   * Notes the time of a sample of a system-wide recording. There, perf records switches before it has begun
   * to sample, and after it has stopped. Those times are not measured.
   */
  noteSystemWideSample(time: bigint): void {
    const at = this.relative(time);
    this.sampledTimes ??= { from: at, until: at };
    this.sampledTimes.from = Math.min(this.sampledTimes.from, at);
    this.sampledTimes.until = Math.max(this.sampledTimes.until, at);
  }

  finish(): Waits {
    const measuredTimes = this.sampledTimes ?? { from: -Infinity, until: Infinity };
    const waits: Waits = {
      record: Float64Array.from(this.records),
      segment: Uint32Array.from(this.segments),
      nanoseconds: new Float64Array(this.records.length),
      withoutSample: 0,
      onCpuNanoseconds: 0,
    };
    for (const [tid, thread] of this.threads) {
      if (tid > IDLE_TID) addWaitsOfThread(thread, measuredTimes, waits);
    }
    return waits;
  }

  private relative(time: bigint): number {
    this.origin ??= time;
    return Number(time - this.origin);
  }
}

/**
 * Returns the length of the wait after each switch out, or zero if the switch in is missing. A switch in that
 * comes after the next switch out ends a later wait, and so is not used. Both lists must be sorted.
 */
function lengthsAfter(outs: Float64Array, ins: Float64Array): Float64Array {
  return outs.map((out, n) => {
    const cameBack = ins.at(lastIndexAtOrBefore(ins, (time) => time <= out) + 1);
    return cameBack !== undefined && cameBack <= (outs.at(n + 1) ?? Infinity) ? cameBack - out : 0;
  });
}

function addWaitsOfThread(thread: ThreadSwitches, measured: Interval<number>, waits: Waits): void {
  const outs = sorted(thread.outs);
  const lengths = lengthsAfter(outs, sorted(thread.ins));
  const measuredPart = (from: number, until: number): number =>
    Math.max(0, Math.min(until, measured.until) - Math.max(from, measured.from));
  waits.onCpuNanoseconds += measuredPart(thread.first, thread.last);
  for (const [wait, out] of outs.entries()) waits.onCpuNanoseconds -= measuredPart(out, out + lengths[wait]);

  // A sample belongs to the next switch out. If records were lost, that can hold for several samples, of
  // which the latest is right. Each element is a position in the thread's lists of samples, or -1.
  const sampleOfWait = new Int32Array(outs.length).fill(-1);
  for (const [sample, sampleTime] of thread.sampleTimes.entries()) {
    const wait = lastIndexAtOrBefore(outs, (time) => time < sampleTime) + 1;
    if (wait === outs.length) continue;
    const rival = sampleOfWait[wait];
    if (rival < 0 || thread.sampleTimes[rival] < sampleTime) sampleOfWait[wait] = sample;
  }
  for (const [wait, sample] of sampleOfWait.entries()) {
    const beginsWhileMeasured = outs[wait] >= measured.from && outs[wait] <= measured.until;
    if (sample >= 0) waits.nanoseconds[thread.sampleIndexes[sample]] = lengths[wait];
    else if (lengths[wait] > 0 && beginsWhileMeasured) waits.withoutSample++;
  }
}
