// The named SPE test cases: small simulated captures, each of a different kind of hardware or `perf record`
// mode. Most of them sample the example server `shopd`.

import { ByteWriter } from "../bytes.ts";
import type { Case } from "../capture.ts";
import { upTo } from "../lists.ts";
import type { Layout } from "../perf/container.ts";
import type { Task } from "../perf/perf-data.ts";
import { AuxFlag } from "../perf/records.ts";
import { loadProgram } from "../program.ts";
import { type SpeCapture, speCapture } from "./capture.ts";
import { drawSamples } from "./draw.ts";
import { everyKindOfSample } from "./every-packet.ts";
import { Midr } from "./models.ts";
import { writeSample } from "./sample.ts";
import { FIRST_SAMPLE_NS, SpeSession, type SpeSettings } from "./session.ts";
import { sharingSamples } from "./sharing.ts";

export const SAMPLED_PID = 7100;
const COUNTERS_PID = 7300;

const { NEOVERSE_N1, NEOVERSE_V2 } = Midr;
const thread = (n: number): Required<Task> => ({ pid: SAMPLED_PID, tid: SAMPLED_PID + n });

/** Starts a session in which `shopd` has one thread for each CPU. `midrs` gives the model of each CPU. */
export function serverSession(midrs: number[], settings?: SpeSettings): SpeSession {
  const session = new SpeSession(midrs, settings);
  const spawnedTids = upTo(midrs.length - 1).map((n) => thread(n + 1).tid);
  session.start(SAMPLED_PID, "shopd", spawnedTids);
  return session;
}

function fourThreads(layout?: Layout): SpeCapture {
  const midrs = upTo(4).map(() => NEOVERSE_N1);
  const session = serverSession(midrs, { metadataVersion: 1, buildIdInMmap: layout !== undefined });
  for (const cpu of upTo(4)) {
    let time = FIRST_SAMPLE_NS + 200 * cpu;
    for (const part of upTo(2)) {
      const samples = drawSamples(2500, 2 * cpu + part, { kernelShare: 0.1 });
      time = session.play({ ...thread((cpu + part) % 4), cpu, time }, samples);
    }
  }
  return speCapture(session, layout);
}

function mixedCpus(): SpeCapture {
  const session = serverSession([
    NEOVERSE_V2,
    Midr.AMPERE_ONE,
    Midr.HISILICON_HIP12,
    NEOVERSE_N1,
    Midr.UNKNOWN,
  ]);
  for (const [cpu, midr] of session.midrs.entries()) {
    const samples = drawSamples(1500, cpu, { midr, physicalAddresses: true });
    session.play({ ...thread(cpu), cpu, time: FIRST_SAMPLE_NS }, samples, { recordBytes: 0 });
  }
  return speCapture(session);
}

function switches(): SpeCapture {
  const midrs = upTo(3).map(() => NEOVERSE_V2);
  const session = serverSession(midrs, { options: "-a" });
  for (const cpu of upTo(3)) {
    let time = FIRST_SAMPLE_NS;
    let previous: Task = { pid: 0 };
    for (const part of upTo(5)) {
      const next = thread((cpu + part) % 3);
      session.file.contextSwitch({ ...previous, cpu, time }, "out", next);
      session.file.contextSwitch({ ...next, cpu, time: time + 1 }, "in", previous);
      time = session.play({ ...next, cpu, time }, drawSamples(300, 5 * cpu + part), { context: false });
      previous = next;
    }
  }
  return speCapture(session);
}

function lossy(): SpeCapture {
  const { COLLISION, TRUNCATED, PARTIAL } = AuxFlag;
  const session = serverSession([NEOVERSE_V2]);
  const record = new ByteWriter();
  writeSample(
    record,
    { pc: 0x401000, op: "load", latency: 9, dataVa: 0x1000 },
    { context: SAMPLED_PID, ticks: 1 },
  );
  // A PARTIAL buffer ends in the middle of a record.
  const cutRecord = record.view().subarray(0, 21);
  const flagsOfBuffers = [COLLISION, TRUNCATED | PARTIAL, TRUNCATED, 0];
  let time = FIRST_SAMPLE_NS;
  for (const [part, flags] of flagsOfBuffers.entries()) {
    const tail = flags & PARTIAL ? cutRecord : undefined;
    time = session.play({ ...thread(0), time }, drawSamples(200, part), { flags, tail });
  }
  return speCapture(session);
}

function everyPacket(): SpeCapture {
  const session = serverSession([NEOVERSE_V2]);
  const samples = everyKindOfSample(loadProgram("shopd").symbol("handle_request").start);
  session.play({ ...thread(0), time: FIRST_SAMPLE_NS }, samples, { recordBytes: 0 });
  return speCapture(session);
}

function sharing(): SpeCapture {
  const session = new SpeSession([NEOVERSE_V2, NEOVERSE_V2]);
  const pid = COUNTERS_PID;
  session.start(pid, "counters", [pid + 1]);
  for (const cpu of [0, 1] as const) {
    session.play({ pid, tid: pid + cpu, cpu, time: FIRST_SAMPLE_NS }, sharingSamples(cpu, 3000));
  }
  return speCapture(session);
}

export const SPE_CASES: Case<SpeCapture>[] = [
  {
    name: "spe-n1",
    about: "Metadata version 1 on Neoverse N1, four threads, context packets, a kernel at EL2.",
    build: () => fourThreads(),
  },
  {
    name: "spe-pipe",
    about: "As spe-n1, written by `perf record -o -`.",
    build: () => fourThreads({ form: "pipe" }),
  },
  {
    name: "spe-zstd",
    about: "As spe-n1 with `-z`, in COMPRESSED2 records.",
    build: () => fourThreads({ compression: "COMPRESSED2" }),
  },
  {
    name: "spe-mixed-cpus",
    about: "Metadata version 2: five CPU models whose data-source values mean different things.",
    build: mixedCpus,
  },
  {
    name: "spe-switches",
    about: "No context packets: the thread follows from the context-switch records.",
    build: switches,
  },
  {
    name: "spe-lossy",
    about: "Buffers flagged TRUNCATED, PARTIAL (the last record is cut) and COLLISION.",
    build: lossy,
  },
  {
    name: "spe-every-packet",
    about: "Every operation subclass and event bit, tagged pointers, extended headers and unknown indexes.",
    build: everyPacket,
  },
  {
    name: "spe-sharing",
    about: "`stats` is falsely shared by two threads, `total` is truly shared, `limits` is only read.",
    build: sharing,
  },
];
