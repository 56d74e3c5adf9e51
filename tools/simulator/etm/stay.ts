import { PacketWriter } from "./packets.ts";
import type { Slice } from "./slices.ts";
import type { System } from "./system.ts";

/** A thread, the CPU that it is on, and what it executes there. */
export interface Guest {
  pid: number;
  /** By default the PID. */
  tid?: number;
  cpu: number;
  slices: readonly Slice[];
}

/** One thread's traced stay on one CPU. */
export interface Stay extends Required<Guest> {
  /** The time at which each slice began. */
  began: number[];
}

export interface EncodedStay {
  stay: Stay;
  trace: Buffer;
  end: number;
  /** Each sync's place in the trace, and the index of the slice that follows it. */
  syncs: { offset: number; slice: number }[];
}

const SYNC_PERIOD_BYTES = 4096;
const SYSCALL_NS = 900;

/** The simulated CPU runs 2.5 instructions a nanosecond, whatever they are. */
export const nanosecondsFor = (instructions: number): number => Math.floor((instructions * 2) / 5);

/** Puts syncs, contexts and timestamps around the guest's slices. */
export function encodeStay(system: System, guest: Guest, start: number): EncodedStay {
  const stay: Stay = { ...guest, tid: guest.tid ?? guest.pid, began: [] };
  const syncs: EncodedStay["syncs"] = [];
  const out = new PacketWriter();
  let time = start;
  let lastTicks: number | undefined;
  let resumed = true;

  function stamp(): void {
    if (system.timestamps === "none") return;
    const ticks = system.timestamps === "zero" ? 0 : Math.floor(time / system.nsPerTick);
    out.timestamp(ticks, lastTicks);
    lastTicks = ticks;
  }

  guest.slices.forEach((slice, n) => {
    const syncIsDue = n === 0 || out.length - syncs[syncs.length - 1].offset >= SYNC_PERIOD_BYTES;
    if (syncIsDue) {
      syncs.push({ offset: out.length, slice: n });
      out.sync();
      lastTicks = undefined;
    }
    if (resumed) out.traceOn();
    if (syncIsDue || resumed) {
      out.addressWithContext(slice.path[0], stay.tid, system.pidIn);
      stamp();
    }
    out.bytes(slice.packets);
    stay.began.push(time);
    time += nanosecondsFor(slice.instructions) + 1;
    if (system.timestamps === "often") stamp();
    resumed = slice.endsInSyscall;
    if (resumed) time += SYSCALL_NS;
  });
  return { stay, trace: out.view(), end: time, syncs };
}
