// Decides which thread an SPE segment (the samples of one AUX record) belongs to, where threads share a CPU's
// buffer. An AUX record names the thread that ran when the buffer was closed, which need not be the thread of
// its samples. So a segment keeps a thread only if the context switches show that no other thread ran on its
// CPU while it was open. The decoder assumes that thread for samples that name none.

import { getOrAdd } from "../base/collections.ts";
import type { AuxSegment } from "./segments.ts";
import { byTime } from "./tasks.ts";

/** From `time` on, the thread `tid` runs on `cpu`. The thread is -1 if it is unknown. */
export interface ContextSwitch {
  cpu: number;
  time: bigint;
  tid: number;
}

/**
 * A buffer is closed during a context switch, and the record of the switch can be this much later. So this
 * much of the next segment's start is ignored, or the outgoing thread would seem to run in that segment.
 */
const MAX_SWITCH_DELAY_NS = 5000n;

/** The context switches of one CPU, in the order of their times. */
class CpuSchedule {
  readonly switches: ContextSwitch[] = [];
  /** The index of the first switch that is later than `from` in the last call of `threadsBetween`. */
  private nextIndex = 0;

  /** Returns the known threads that ran between two times. Successive calls must have ascending `from`. */
  threadsBetween(from: bigint, until: bigint): Set<number> {
    const { switches } = this;
    while (this.nextIndex < switches.length && switches[this.nextIndex].time <= from) this.nextIndex++;
    const threads = new Set<number>();
    const runningAtStart = Math.max(0, this.nextIndex - 1);
    for (let n = runningAtStart; n < switches.length && switches[n].time < until; n++) {
      threads.add(switches[n].tid);
    }
    threads.delete(-1);
    return threads;
  }
}

/**
 * Sets the `tid` of each segment to the one thread that ran from its `opened` to its closing `time`, or to -1
 * if several did. The segments must be in the order of their times. `isCpuWide` says that all threads of a
 * CPU were recorded (`-a` or `-C`), so that without context switches a segment can hold any thread.
 */
export function assignThreadsFromSwitches(
  segments: AuxSegment[],
  switches: readonly ContextSwitch[],
  isCpuWide: boolean,
): void {
  const schedules = new Map<number, CpuSchedule>();
  for (const contextSwitch of switches.toSorted(byTime)) {
    getOrAdd(schedules, contextSwitch.cpu, () => new CpuSchedule()).switches.push(contextSwitch);
  }

  for (const segment of segments) {
    const schedule = schedules.get(segment.cpu);
    if (!schedule) {
      if (isCpuWide) segment.tid = -1;
      continue;
    }
    const threads = schedule.threadsBetween(segment.opened + MAX_SWITCH_DELAY_NS, segment.time);
    if (threads.size > 1) segment.tid = -1;
    else if (threads.size === 1) [segment.tid] = threads;
  }
}
