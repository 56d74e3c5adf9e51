/**
 * An AUX record names the thread that ran when its buffer was closed. Where threads share a CPU's buffer, that says
 * nothing about the SPE samples in it, and a sample that nothing else attributes must stay without a thread.
 */
import type { Switch } from "./collector.ts";
import type { Segment } from "./segments.ts";
import { byTime } from "./tasks.ts";

/** A buffer is closed during a context switch, so the switch's record can be a little later than the closing. */
const SWITCH_NS = 5000n;

/**
 * Leaves a segment its thread only if the switch records show that no other ran on its CPU while it was open.
 * The segments are in the order of their times.
 */
export function keepProvenThreads(
  segments: Segment[],
  switches: readonly Switch[],
  isCpuWide: boolean,
): void {
  const byCpu = new Map<number, { switches: Switch[]; next: number }>();
  for (const each of switches.toSorted(byTime)) {
    const own = byCpu.get(each.cpu) ?? { switches: [], next: 0 };
    byCpu.set(each.cpu, own);
    own.switches.push(each);
  }
  for (const segment of segments) {
    const own = byCpu.get(segment.cpu);
    if (!own) {
      if (isCpuWide) segment.tid = -1;
      continue;
    }
    while (own.next < own.switches.length && own.switches[own.next].time <= segment.opened + SWITCH_NS)
      own.next++;
    const threads = new Set<number>();
    for (
      let n = Math.max(0, own.next - 1);
      n < own.switches.length && own.switches[n].time < segment.time;
      n++
    )
      threads.add(own.switches[n].tid);
    threads.delete(-1);
    if (threads.size > 1) segment.tid = -1;
    else if (threads.size === 1) [segment.tid] = threads;
  }
}
