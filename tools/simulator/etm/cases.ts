// The named CoreSight test cases: small simulated captures, each of a different kind of hardware, kernel or
// `perf record` mode. They play recorded runs of the example programs in programs/. A run is cut into chunks
// of a few hundred bytes of trace, and a thread slice is the chunks that a thread executes before it leaves a
// CPU.

import type { Case } from "../capture.ts";
import { upTo } from "../lists.ts";
import type { Layout } from "../perf/container.ts";
import { START_NS } from "../perf/records.ts";
import type { TracedProgram } from "../runs.ts";
import { type EtmCapture, etmCapture } from "./capture.ts";
import { EtmSession, type EtmSettings, EXEC_NS } from "./session.ts";
import { loadChunks } from "./chunks.ts";
import type { ScheduledThread } from "./thread-slice.ts";
import { sinkIndex, type TraceSystem } from "./system.ts";

export const ORDERS_PID = 4100;
export const SHOPD_PID = 4200;
const EXEC_PID = 4300;
/** With shared sinks, the process on CPU n has this PID plus n. */
const FIRST_SHARED_SINK_PID = 5000;

/** This many chunks of `shopd` serve several dozen requests. */
const SHOPD_CHUNKS = 240;
const PER_THREAD: EtmSettings = { options: "--per-thread", perThread: true };
const OLD_KERNEL: Partial<TraceSystem> = {
  cpus: 6,
  tracer: "etm4",
  cpusPerSink: 6,
  hwIdVersion: "none",
  pidIn: "cid",
};

function orders(): EtmCapture {
  const session = new EtmSession({ cpus: 2 }, { buildIdInMmap: true });
  session.run(ORDERS_PID, "orders", [1], { chunksPerSlice: Number.MAX_SAFE_INTEGER });
  return etmCapture(session);
}

function twoProcesses(layout?: Layout): EtmCapture {
  const session = new EtmSession({ cpus: 4 }, { buildIdInMmap: layout !== undefined });
  session.run(ORDERS_PID, "orders", [0, 1], { chunksPerSlice: 12 });
  session.run(SHOPD_PID, "shopd", [2, 3], { maxChunks: SHOPD_CHUNKS });
  return etmCapture(session, layout);
}

function snapshot(): EtmCapture {
  const session = new EtmSession({ cpus: 2 }, { options: "-S", snapshotBytes: 50_000 });
  session.run(SHOPD_PID, "shopd", [1], { chunksPerSlice: SHOPD_CHUNKS, maxChunks: SHOPD_CHUNKS });
  return etmCapture(session);
}

function perThread(system: Partial<TraceSystem>, cpus: number[]): EtmCapture {
  const session = new EtmSession(
    { ...system, pidIn: "none", timestamps: "none" },
    { ...PER_THREAD, timed: false },
  );
  session.run(ORDERS_PID, "orders", cpus, { chunksPerSlice: 12 });
  return etmCapture(session);
}

function execInsideRecord(): EtmCapture {
  const settings = { ...PER_THREAD, options: "--per-thread -T", terms: "timestamp=15" };
  const session = new EtmSession({ cpus: 2, timestamps: "sync" }, settings);
  const chunks = session.start(EXEC_PID, "launcher", START_NS, 1);
  const time = session.runThreads([{ pid: EXEC_PID, cpu: 1, chunks }], START_NS + EXEC_NS, {
    endsRecord: false,
  });
  session.run(EXEC_PID, "sieve", [1], { time });
  return etmCapture(session);
}

/**
 * Runs one process on each of `cpus`, all at once. The trace of a sink's CPUs is interleaved in one buffer.
 */
function sharedSinks(
  system: Partial<TraceSystem>,
  cpus: number[],
  name: TracedProgram,
  chunksPerSlice: number,
): EtmCapture {
  const session = new EtmSession(system, { options: "-a" });
  const run = loadChunks(name);
  const sinks = new Set(cpus.map((cpu) => sinkIndex(session.system, cpu)));
  for (const cpu of cpus) session.start(FIRST_SHARED_SINK_PID + cpu, name, START_NS, cpu);

  let time = START_NS + EXEC_NS;
  for (let first = 0; first < run.length; first += chunksPerSlice) {
    const threads = cpus.map((cpu): ScheduledThread => {
      // Neighbouring CPUs stop at different chunks, so that a decoder that mixes them up is caught.
      const end = Math.min(first + chunksPerSlice, run.length - (cpu % 5));
      return { pid: FIRST_SHARED_SINK_PID + cpu, cpu, chunks: run.slice(first, end) };
    });
    const runningThreads = threads.filter((thread) => thread.chunks.length > 0);
    const startTime = time;
    for (const sink of sinks) {
      const onSink = runningThreads.filter(({ cpu }) => sinkIndex(session.system, cpu) === sink);
      if (onSink.length > 0) time = Math.max(time, session.runThreads(onSink, startTime));
    }
  }
  return etmCapture(session);
}

export const ETM_CASES: Case<EtmCapture>[] = [
  {
    name: "ete-orders",
    about: "One small position-independent program with DWARF; call 24 of handle_request is the slow one.",
    build: orders,
  },
  {
    name: "ete-percpu",
    about: "ETE with TRBE, two processes at once on four CPUs, PID in CONTEXTIDR_EL2.",
    build: () => twoProcesses(),
  },
  {
    name: "ete-pipe",
    about: "As ete-percpu, written by `perf record -o -`.",
    build: () => twoProcesses({ form: "pipe" }),
  },
  {
    name: "ete-zstd",
    about: "As ete-percpu with `-z`: the AUX and HW_ID records are inside COMPRESSED records.",
    build: () => twoProcesses({ compression: "COMPRESSED" }),
  },
  {
    name: "ete-killed",
    about: "As ete-percpu, but perf was killed: data size 0 and no feature sections.",
    build: () => twoProcesses({ form: "killed" }),
  },
  {
    name: "ete-snapshot",
    about: "Snapshot mode: only the last 50,000 bytes remain, which start between two syncs.",
    build: snapshot,
  },
  {
    name: "ete-per-thread-migrate",
    about: "Per-thread mode with TRBE: one buffer holds raw trace of several CPUs.",
    build: () => perThread({ cpus: 4 }, [0, 3, 1]),
  },
  {
    name: "ete-per-thread-exec",
    about:
      "Per-thread, no periodic timestamps; inside one AUX record an exec puts other code at the same addresses.",
    build: execInsideRecord,
  },
  {
    name: "etm4-per-thread",
    about: "ETMv4, framed, per-thread, no timestamps or context IDs, HW_ID version 0.0.",
    build: () => perThread({ cpus: 4, tracer: "etm4", cpusPerSink: 4, hwIdVersion: "0.0" }, [0, 3, 1]),
  },
  {
    name: "etm4-per-thread-overlap",
    about: "Per-thread mode across two sinks whose trace IDs overlap.",
    build: () => perThread({ cpus: 144, tracer: "etm4", cpusPerSink: 72 }, [5, 97, 6, 143, 71]),
  },
  {
    name: "etm4-legacy-v0",
    about: "Metadata version 0, trace IDs 0x10 + 2 * cpu, PID in CONTEXTIDR_EL1, one shared ETR.",
    build: () => sharedSinks({ ...OLD_KERNEL, metadataVersion: 0, nsPerTick: 20 }, [0, 2, 5], "orders", 50),
  },
  {
    name: "etm4-zero-timestamps",
    about: "Metadata version 1; timestamps are enabled but the hardware reports zero.",
    build: () => sharedSinks({ ...OLD_KERNEL, metadataVersion: 1, timestamps: "zero" }, [1, 4], "orders", 50),
  },
  {
    name: "etm4-288-cpus",
    about: "288 CPUs on four sinks, whose trace IDs overlap (HW_ID version 0.1).",
    build: () => sharedSinks({ cpus: 288, tracer: "etm4", cpusPerSink: 72 }, upTo(288), "launcher", 4),
  },
];
