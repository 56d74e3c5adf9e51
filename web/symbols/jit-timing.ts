// Works out how the times in a jit-PID.dump, the log of a JIT compiler, relate to those at which a capture's
// samples or trace are looked up. That decides whether code at an address that the compiler reused can be
// told apart. The `Recording` is the index of the perf.data, and an AUX segment is the trace of one AUX
// record.

import { compare, getOrAdd, lastIndexAtOrBefore, later } from "../base/collections.ts";
import { FOREVER } from "../core/enums.ts";
import type { Clock } from "../perf/record-bodies.ts";
import type { Recording } from "../perf/recording.ts";
import type { JitDump } from "./jit-dump-parser.ts";

export interface JitTiming {
  /** Converts a time of the dump to the clock of the capture's records. */
  toRecordTime(dumpTime: bigint): bigint;
  /** Whether each sample is looked up at its own time, which leaves no doubt about any address. */
  isExact?: boolean;
  /**
   * Takes the time at which code was replaced, and returns the time from which a look-up is sure to be for
   * the new code. FOREVER means never.
   */
  certainFrom(time: bigint): bigint;
}

/** The `clockid` of `perf record -k mono`. */
export const CLOCK_MONOTONIC = 1;
/** A compiler maps its dump before it logs any code, but threads can take their timestamps a little early. */
const MAX_LEAD_NS = 1_000_000_000n;

const unchanged = (time: bigint): bigint => time;
/** All code counts as loaded at time 0, and an address that had several functions never gets any of them. */
const NO_COMMON_CLOCK: JitTiming = { toRecordTime: () => 0n, certainFrom: () => FOREVER };

function ticksToTime({ zero, cycles, mask, multiplier, shift }: Clock, ticks: bigint): bigint {
  return BigInt.asUintN(64, zero + (((cycles + ((ticks - cycles) & mask)) * multiplier) >> BigInt(shift)));
}

/**
 * With `-k`, SPE's own timestamps are on another clock than the records. A sample is then looked up at the
 * time of its AUX record. So after a replacement, each buffer's next AUX record can have samples of either
 * code.
 */
function afterNextAuxRecords({ auxSegments }: Recording): JitTiming["certainFrom"] {
  const timesByBuffer = new Map<string, bigint[]>();
  for (const { cpu, tid, time } of auxSegments) {
    getOrAdd(timesByBuffer, cpu >= 0 ? `CPU ${cpu}` : `thread ${tid}`, () => []).push(time);
  }
  const buffers = [...timesByBuffer.values()].map((times) => times.sort(compare));
  return (replaced) => {
    let latest = replaced;
    for (const times of buffers) {
      const next = times.at(lastIndexAtOrBefore(times, (time) => time < replaced) + 1);
      latest = later(latest, next ?? replaced);
    }
    return latest + 1n;
  };
}

/**
 * A dump's times are ticks of the CPU's counter if it `hasCounterTimes`, and otherwise on CLOCK_MONOTONIC.
 * `timed` says that the capture's records have times, and `trace` is set for both CoreSight and SPE.
 */
function timingByClocks(recording: Recording, { hasCounterTimes }: JitDump): JitTiming {
  const { timed, trace, clock, clockId, recordCounts } = recording;
  if (!timed) return NO_COMMON_CLOCK;
  if (hasCounterTimes) {
    // TIME_CONV converts ticks to perf's own clock, which the records have only without `-k`.
    if (trace || clockId !== undefined || !recordCounts.TIME_CONV) return NO_COMMON_CLOCK;
    return { toRecordTime: (ticks) => ticksToTime(clock, ticks), certainFrom: unchanged, isExact: true };
  }
  // The timestamps of instruction trace are never on CLOCK_MONOTONIC.
  if (clockId !== CLOCK_MONOTONIC || (trace && trace.kind !== "spe")) return NO_COMMON_CLOCK;
  if (trace) return { toRecordTime: unchanged, certainFrom: afterNextAuxRecords(recording) };
  return { toRecordTime: unchanged, certainFrom: unchanged, isExact: true };
}

/** `mappedAt` is the time of the dump's MMAP record, which is 0 for a process that was already running. */
export function jitTiming(recording: Recording, dump: JitDump, mappedAt: bigint): JitTiming {
  const timing = timingByClocks(recording, dump);
  const firstTime = timing.toRecordTime(dump.placements.at(0)?.time ?? 0n);
  // Code that was logged well before the dump was opened shows that the compiler has some other clock.
  return firstTime + MAX_LEAD_NS < mappedAt ? NO_COMMON_CLOCK : timing;
}
