// Encodes the trace of a thread slice, which is one thread's time on one CPU. What the thread executes is
// given as chunks, stretches of a recorded run whose packets are already encoded. This file gives each chunk
// its time, and adds the sync, context and timestamp packets around them.

import { PacketWriter } from "./packets.ts";
import type { Chunk } from "./chunks.ts";
import type { TraceSystem } from "./system.ts";

/** A thread, the CPU that it is on, and what it is to execute there. */
export interface ScheduledThread {
  pid: number;
  /** The thread ID, which defaults to the PID. */
  tid?: number;
  cpu: number;
  chunks: readonly Chunk[];
}

/** A scheduled thread after it has run. */
export interface ThreadSlice extends Required<ScheduledThread> {
  /** The time at which each chunk began, in nanoseconds. */
  startTimes: number[];
}

/** A point from which a decoder can start. */
export interface SyncPoint {
  /** The offset of the A-Sync packet in the trace. */
  offset: number;
  /** The index of the chunk that follows the packet. */
  chunkIndex: number;
}

export interface EncodedThreadSlice {
  threadSlice: ThreadSlice;
  trace: Buffer;
  /** The time at which the thread has finished, in nanoseconds. */
  end: number;
  syncs: SyncPoint[];
}

const SYNC_PERIOD_BYTES = 4096;
const SYSCALL_NS = 900;

/** The simulated CPU runs 2.5 instructions a nanosecond, whatever they are. */
export const nanosecondsFor = (instructions: number): number => Math.floor((instructions * 2) / 5);

export function encodeThreadSlice(
  system: TraceSystem,
  thread: ScheduledThread,
  startTime: number,
): EncodedThreadSlice {
  const { pid, tid = pid, cpu, chunks: chunks } = thread;
  const out = new PacketWriter();
  const syncs: SyncPoint[] = [];
  const startTimes: number[] = [];
  let time = startTime;
  let lastTicks: number | undefined;
  // Only user space is traced, so the trace stops in each system call and then starts again.
  let isResuming = true;

  function writeTimestamp(): void {
    if (system.timestamps === "none") return;
    const ticks = system.timestamps === "zero" ? 0 : Math.floor(time / system.nsPerTick);
    out.timestamp(ticks, lastTicks);
    lastTicks = ticks;
  }

  for (const [index, chunk] of chunks.entries()) {
    const isSyncDue = index === 0 || out.length - syncs[syncs.length - 1].offset >= SYNC_PERIOD_BYTES;
    if (isSyncDue) {
      syncs.push({ offset: out.length, chunkIndex: index });
      out.sync();
      lastTicks = undefined;
    }
    if (isResuming) out.traceOn();
    if (isSyncDue || isResuming) {
      out.addressWithContext(chunk.path[0], tid, system.pidIn);
      writeTimestamp();
    }
    out.bytes(chunk.packets);
    startTimes.push(time);
    time += nanosecondsFor(chunk.instructions) + 1;
    if (system.timestamps === "often") writeTimestamp();
    isResuming = chunk.endsInSyscall;
    if (isResuming) time += SYSCALL_NS;
  }
  const threadSlice: ThreadSlice = { pid, tid, cpu, chunks: chunks, startTimes: startTimes };
  return { threadSlice: threadSlice, trace: out.view(), end: time, syncs };
}
