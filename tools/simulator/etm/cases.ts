import { type Case, type EtmCapture, etmCapture } from "../capture.ts";
import { upTo } from "../lists.ts";
import type { Layout } from "../perf/container.ts";
import { START_NS } from "../perf/records.ts";
import type { TracedProgram } from "../runs.ts";
import { EtmSession, type EtmSettings, EXEC_NS } from "./session.ts";
import { loadSlices } from "./slices.ts";
import { sinkOf, type System } from "./system.ts";

export const ORDERS_PID = 4100;
export const SHOPD_PID = 4200;
export const EXEC_PID = 4300;

/** Enough of `shopd` for several dozen requests. */
const SHOPD_SLICES = 240;
const PER_THREAD: EtmSettings = { options: "--per-thread", perThread: true };
const OLD_KERNEL: Partial<System> = {
  cpus: 6,
  tracer: "etm4",
  cpusPerSink: 6,
  hwIdVersion: "none",
  pidIn: "cid",
};

function orders(): EtmCapture {
  const session = new EtmSession({ cpus: 2 }, { buildIdInMmap: true });
  session.run(ORDERS_PID, "orders", [1], { slicesPerStay: Number.MAX_SAFE_INTEGER });
  return etmCapture(session);
}

function twoProcesses(layout?: Layout): EtmCapture {
  const session = new EtmSession({ cpus: 4 }, { buildIdInMmap: layout !== undefined });
  session.run(ORDERS_PID, "orders", [0, 1], { slicesPerStay: 12 });
  session.run(SHOPD_PID, "shopd", [2, 3], { maxSlices: SHOPD_SLICES });
  return etmCapture(session, layout);
}

function snapshot(): EtmCapture {
  const session = new EtmSession({ cpus: 2 }, { options: "-S", snapshotBytes: 50_000 });
  session.run(SHOPD_PID, "shopd", [1], { slicesPerStay: SHOPD_SLICES, maxSlices: SHOPD_SLICES });
  return etmCapture(session);
}

function perThread(system: Partial<System>, cpus: number[]): EtmCapture {
  const session = new EtmSession(
    { ...system, pidIn: "none", timestamps: "none" },
    { ...PER_THREAD, timed: false },
  );
  session.run(ORDERS_PID, "orders", cpus, { slicesPerStay: 12 });
  return etmCapture(session);
}

function execInsideRecord(): EtmCapture {
  const settings = { ...PER_THREAD, options: "--per-thread -T", terms: "timestamp=15" };
  const session = new EtmSession({ cpus: 2, timestamps: "sync" }, settings);
  const slices = session.start(EXEC_PID, "launcher", START_NS, 1);
  const time = session.stay([{ pid: EXEC_PID, cpu: 1, slices }], START_NS + EXEC_NS, { endsRecord: false });
  session.run(EXEC_PID, "sieve", [1], { time });
  return etmCapture(session);
}

/** One process a CPU, all at once; the CPUs of a sink are interleaved in one buffer. */
function sharedSinks(
  system: Partial<System>,
  cpus: number[],
  name: TracedProgram,
  slicesPerStay: number,
): EtmCapture {
  const session = new EtmSession(system, { options: "-a" });
  const run = loadSlices(name);
  const sinks = [...new Set(cpus.map((cpu) => sinkOf(session.system, cpu)))];
  for (const cpu of cpus) session.start(5000 + cpu, name, START_NS, cpu);
  for (let at = 0, time = START_NS + EXEC_NS; at < run.length; at += slicesPerStay) {
    // Neighbouring CPUs stop at different slices, so that mixing them up shows.
    const guests = cpus
      .map((cpu) => ({
        pid: 5000 + cpu,
        cpu,
        slices: run.slice(at, Math.min(at + slicesPerStay, run.length - (cpu % 5))),
      }))
      .filter(({ slices }) => slices.length);
    const groups = sinks.map((sink) => guests.filter(({ cpu }) => sinkOf(session.system, cpu) === sink));
    time = Math.max(
      time,
      ...groups.filter((group) => group.length).map((group) => session.stay(group, time)),
    );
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
