// Simulated captures of ordinary samples with several hardware events, and with waits off the CPU. The tables
// in this file are the truth that the captures are written from.

import { concat, u32, u64 } from "../../../tools/simulator/bytes.ts";
import { Context, Events, PID, SampleFile } from "./sample-file.ts";

/**
 * What four places of the simulator's program `recommend` do between two samples of cycles, and how often. The
 * first address is the load in line 20 of graph.c, and the second is in line 19, as `objdump -dl` shows.
 */
// prettier-ignore
export const WORK = [
  { name: "follow_links", ip: 0x40045c, samples: 380, cycles: 100_000, instructions: 25_000, cacheMisses: 2000, branchMisses: 0 },
  { name: "follow_links", ip: 0x400454, samples: 20, cycles: 100_000, instructions: 25_000, cacheMisses: 2000, branchMisses: 0 },
  { name: "filter_events", ip: 0x4003b0, samples: 200, cycles: 150_000, instructions: 180_000, cacheMisses: 90, branchMisses: 2700 },
  { name: "blend_score", ip: 0x4007a4, samples: 290, cycles: 100_000, instructions: 300_000, cacheMisses: 30, branchMisses: 30 },
  { name: "read_varint", ip: 0x4001f4, samples: 10, cycles: 100_000, instructions: 200_000, cacheMisses: 0, branchMisses: 0 },
];
const COUNTERS = ["cycles", "instructions", "cacheMisses", "branchMisses"];

export const recommendFile = (events) => new SampleFile(events).mapBinary("/usr/bin/recommend");

/** `perf record -e '{cycles,instructions,cache-misses,branch-misses}:S'` of WORK. */
export function groupCapture() {
  const file = recommendFile(COUNTERS.map((counter) => ({ ...Events[counter], fields: ["read"] })));
  let counters = COUNTERS.map(() => 0);
  for (const work of WORK) {
    for (let n = 0; n < work.samples; n++) {
      counters = counters.map((total, index) => total + work[COUNTERS[index]]);
      file.sample({ ip: work.ip, period: work.cycles, counters });
    }
  }
  return file.toBuffer();
}

/** Each of `runs` is `[event, ip, samples, period]`, where `event` is an index into `events`. */
export function separateCapture(events, runs) {
  const file = recommendFile(events);
  for (const [event, ip, samples, period] of runs) {
    for (let n = 0; n < samples; n++) file.sample({ event, ip, period });
  }
  return file.toBuffer();
}

const MS = 1_000_000;
const CODE = 0x10000;
const FUNCTION_BYTES = 0x100;
const SCHEDULER = 0xffff800080001000n;
const NAMES = ["main", "compute", "append", "pthread_mutex_lock", "flush", "usleep", "load", "__libc_read"];

/** The text of the perf-PID.map that names the code of the captures with waits. */
export const WAITING_MAP = {
  name: `perf-${PID}.map`,
  text: NAMES.map((name, n) => `${(CODE + n * FUNCTION_BYTES).toString(16)} 100 ${name}\n`).join(""),
};

/** Turns the names of a stack, the outermost first, into addresses, the innermost first. */
const addressesOf = (stack) => stack.map((name) => CODE + NAMES.indexOf(name) * FUNCTION_BYTES + 8).reverse();

export const ROUNDS = 10;
/** In each round, a thread computes for `runMs` and then waits for `waitMs`. */
export const THREADS = [
  { tid: PID, runMs: 14, waitMs: 6, stack: ["main", "append", "pthread_mutex_lock"] },
  { tid: PID + 1, name: "flusher", runMs: 8, waitMs: 12, stack: ["main", "flush", "usleep"] },
  { tid: PID + 2, name: "loader", runMs: 18, waitMs: 2, stack: ["main", "load", "__libc_read"] },
];

function waitingFile(waitEvent) {
  const file = new SampleFile([{ ...Events.cpuClock, period: MS, fields: ["chain"] }, waitEvent]);
  file.mmap({ path: "//anon", start: CODE, length: NAMES.length * FUNCTION_BYTES });
  for (const { tid, name } of THREADS.slice(1)) file.thread(tid, name);
  return file;
}

/** Writes the samples on the CPU, and calls `addWait(thread, origin)` for the start of each wait. */
function runThreads(file, addWait) {
  const start = file.time + MS;
  const [ip, ...callers] = addressesOf(["main", "compute"]);
  for (const [cpu, thread] of THREADS.entries()) {
    const { tid, runMs, waitMs } = thread;
    for (let round = 0; round < ROUNDS; round++) {
      const roundStart = start + round * (runMs + waitMs) * MS;
      for (let n = 0; n < runMs; n++) {
        file.sample({ tid, cpu, time: roundStart + (n + 0.5) * MS, ip, callers, period: MS });
      }
      addWait(thread, { tid, cpu, time: roundStart + runMs * MS });
    }
  }
}

/** `perf record -g -e cpu-clock -e sched:sched_switch --switch-events` of THREADS. */
export function switchCapture() {
  const file = waitingFile({ ...Events.schedSwitch, fields: ["chain"], flags: ["switches"] });
  runThreads(file, ({ waitMs, stack }, origin) => {
    const chain = [Context.KERNEL, SCHEDULER, Context.USER, ...addressesOf(stack)];
    file.sample({ ...origin, event: 1, ip: SCHEDULER, chain });
    file.contextSwitch("out", origin);
    file.contextSwitch("in", { ...origin, time: origin.time + waitMs * MS });
  });
  return file.toBuffer();
}

/** perf's OFF_CPU_TIMESTAMP, which the samples have that add up the short waits of one stack. */
const SUMMED_WAITS_TIME = 0xffffffff00000000n;

/** `perf record -g -e cpu-clock --off-cpu` of THREADS, whose waits are all too short for samples of their own. */
export function summedWaitsCapture() {
  const file = waitingFile(Events.offCpuTime);
  runThreads(file, () => {});
  for (const [n, { tid, waitMs, stack }] of THREADS.entries()) {
    const chain = [Context.USER, ...addressesOf(stack)];
    const raw = concat(u32(PID, tid), u64(ROUNDS * waitMs * MS, chain.length, ...chain, /* cgroup */ 0));
    file.sample({ event: 1, tid, time: SUMMED_WAITS_TIME + BigInt(n), raw });
  }
  return file.toBuffer();
}
