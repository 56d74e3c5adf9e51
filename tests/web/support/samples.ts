import { loadProgram, speCapture } from "../../../tools/simulator/cases.ts";
import { upTo } from "../../../tools/simulator/lists.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { ACCESS_EVENTS, SpeEvent } from "../../../tools/simulator/spe/sample.ts";
import { FIRST_SAMPLE_NS, SpeSession } from "../../../tools/simulator/spe/session.ts";

export const PID = 7300;
export const counters = loadProgram("counters");

function instructionIn(name, op) {
  const { start, end } = counters.symbol(name);
  return upTo((end - start) / 4)
    .map((n) => start + 4 * n)
    .find((pc) => counters.operationAt(pc) === op);
}

/** Both move 8 bytes. */
export const load = (dataVa, more = {}) => ({
  pc: instructionIn("count_hit", "load"),
  op: "load",
  dataVa,
  latency: 8,
  source: 0,
  ...more,
});
export const store = (dataVa, more = {}) => ({
  pc: instructionIn("count_hit", "store"),
  op: "store",
  dataVa,
  latency: 8,
  ...more,
});
/** A load that another core's cache served, and a store that had to fetch its line from beyond the core. */
export const peerLoad = (dataVa, more = {}) => load(dataVa, { source: 9, ...more });
export const missingStore = (dataVa, more = {}) =>
  store(dataVa, { events: ACCESS_EVENTS | SpeEvent.L1_REFILL | SpeEvent.LLC_ACCESS, ...more });
export const other = (more = {}) => ({
  pc: counters.symbol("count_miss").start,
  op: "other",
  latency: 8,
  ...more,
});
export const times = (count, sample) => Array(count).fill(sample);

/** A capture of `counters`. Thread n runs on CPU n; `pids` puts threads into other processes. */
export function sampled(threads, { pids = [], midr = Midr.NEOVERSE_V2, prepare, flags, ...settings } = {}) {
  const session = new SpeSession(
    threads.map(() => midr),
    settings,
  );
  const origins = threads.map((_, cpu) => ({
    pid: pids[cpu] ?? PID,
    tid: pids[cpu] ?? PID + cpu,
    cpu,
    time: FIRST_SAMPLE_NS,
  }));
  for (const pid of new Set(origins.map((origin) => origin.pid))) {
    session.start(
      pid,
      "counters",
      origins.filter((origin) => origin.pid === pid && origin.tid !== pid).map(({ tid }) => tid),
    );
  }
  prepare?.(session.file);
  threads.forEach((samples, n) => session.play(origins[n], samples, { flags, recordBytes: 0 }));
  return speCapture(session).bytes;
}
