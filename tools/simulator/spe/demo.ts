import { type SpeCapture, speCapture } from "../capture.ts";
import { upTo } from "../lists.ts";
import { START_NS } from "../perf/records.ts";
import { loadProgram, type Program } from "../program.ts";
import { Random } from "../random.ts";
import {
  BARRIER_FUNCTION,
  loadSampledInstructions,
  SAMPLE_PERIOD,
  type SampledInstruction,
} from "../runs.ts";
import { loadSample, plainSample, storeSample, unretired, waitingFor } from "./costs.ts";
import { type Level, Midr, sourcesOf } from "./models.ts";
import { executionLatencyOf, isRetired, type Sample } from "./sample.ts";
import { FIRST_SAMPLE_NS, SpeConfig, SpeSession } from "./session.ts";

export const DEMO_JOB_PID = 3180;
/** Thread n has the ID DEMO_JOB_PID + n and runs on CPU n. */
export const DEMO_THREAD_NAMES = ["recommend", "filter", "score", "rank"];

const MIDR = Midr.NEOVERSE_V2;
const CYCLES_PER_NS = 3;
const BASE_CYCLES_PER_INSTRUCTION = 0.6;
/** The core hides latencies up to this, and overlaps so many longer ones. */
const HIDDEN_CYCLES = 30;
const OVERLAP = 6;
/** The number of neighbouring samples whose stalls stand for those of the instructions between two. */
const WINDOW = 128;

/** Where loads of a variable find their data, and how often an access to it misses the TLB. */
interface Locality {
  levels: [Level, weight: number][];
  walkChance: number;
}

const LOCALITIES: Record<string, Locality> = {
  graph_nodes: {
    levels: [
      ["dram", 86],
      ["l3", 13],
      ["l2", 1],
    ],
    walkChance: 0.7,
  },
  stats: {
    levels: [
      ["peer", 72],
      ["l1", 28],
    ],
    walkChance: 0,
  },
  workers: {
    levels: [
      ["l1", 930],
      ["l2", 65],
      ["l3", 5],
    ],
    walkChance: 0.002,
  },
};
/** The regression of the later run: the workers' data no longer fits the caches. */
const SPILLED: Record<string, Locality> = {
  workers: {
    levels: [
      ["l1", 80],
      ["l2", 6],
      ["dram", 14],
    ],
    walkChance: 0.002,
  },
};
const CACHED: Locality = { levels: [["l1", 1]], walkChance: 0 };

function costModel(program: Program, isRerun: boolean): (instruction: SampledInstruction) => Sample {
  const random = new Random(isRerun ? 4 : 3);
  const sources = sourcesOf(MIDR);
  const variables = Object.entries({ ...LOCALITIES, ...(isRerun && SPILLED) }).map(([name, locality]) => ({
    ...program.symbol(name),
    locality,
  }));
  return ({ pc, nextPc, dataAddress: dataVa }) => {
    const op = program.operationAt(pc);
    if (op === "branch" || op === "other") return plainSample(program, pc, nextPc, random);
    const { levels, walkChance } =
      variables.find(({ start, end }) => dataVa >= start && dataVa < end)?.locality ?? CACHED;
    // The stores to the graph go through it in order, so they seldom meet a new page.
    if (op === "store")
      return storeSample({ pc, dataVa, walksTables: random.chance(walkChance / 20) }, random);
    const level = random.weighted(levels);
    const [source] = sources.filter((each) => each.level === level);
    return loadSample({ pc, dataVa, walksTables: random.chance(walkChance) }, source, random);
  };
}

/** So many instructions after a load, up to the next branch, are taken to need its result. */
const DEPENDENTS = 6;
/** The share of sampled operations that ran on a wrong path. */
const UNRETIRED_SHARE = 0.02;

/**
 * Adds what an out-of-order core does around the program's own work. What follows a load waits to issue for as long
 * as that load last took, and some operations never retire.
 */
function pipelineModel(program: Program, seed: number): (sample: Sample) => Sample[] {
  const random = new Random(seed);
  const lastExecution = new Map<number, number>();
  function waitAt(pc: number): number {
    for (let earlier = pc - 4; earlier >= pc - 4 * DEPENDENTS; earlier -= 4) {
      if (program.operationAt(earlier) === "branch") break;
      const cycles = lastExecution.get(earlier) ?? 0;
      if (cycles > HIDDEN_CYCLES) return cycles;
    }
    return 0;
  }
  return (sample) => {
    const pc = Number(sample.pc);
    if (sample.op === "load") lastExecution.set(pc, executionLatencyOf(sample));
    const delayed = waitingFor(sample, waitAt(pc));
    return sample.op !== "store" && random.chance(UNRETIRED_SHARE)
      ? [delayed, unretired(delayed)]
      : [delayed];
  };
}

/** Cuts a thread's instructions at its barriers. Those are recorded as marks, and are no samples. */
function phasesOf(instructions: SampledInstruction[], barrier: number): SampledInstruction[][] {
  const phases: SampledInstruction[][] = [[]];
  for (const instruction of instructions) {
    if (instruction.pc === barrier) phases.push([]);
    else phases[phases.length - 1].push(instruction);
  }
  return phases;
}

/** Samples are a number of instructions apart, so they thin out in time where the thread stalls. */
function intervalNs(samples: Sample[], index: number, period: number): number {
  const [first, end] = [Math.max(0, index - WINDOW / 2), Math.min(samples.length, index + WINDOW / 2)];
  let stalled = 0;
  for (let n = first; n < end; n++) stalled += Math.max(0, executionLatencyOf(samples[n]) - HIDDEN_CYCLES);
  return (period * (BASE_CYCLES_PER_INSTRUCTION + stalled / (end - first) / OVERLAP)) / CYCLES_PER_NS;
}

const STACK_BYTES = 1 << 20;

/** The program has no heap, so a thread's highest data address is on its stack. */
function stackOf(instructions: SampledInstruction[], thread: number): number {
  const top = instructions.reduce(
    (most, each) => (each.thread === thread ? Math.max(most, each.dataAddress) : most),
    0,
  );
  return (Math.floor(top / 4096) + 1) * 4096 - STACK_BYTES;
}

/**
 * A job of four threads that meet between its phases: load, ingest, walk, refine, rank. The later run samples half as
 * often. The truth has only the operations that retired.
 */
export function buildSpeDemo({ isRerun = false } = {}): SpeCapture {
  const pid = DEMO_JOB_PID;
  const program = loadProgram("recommend");
  const cost = costModel(program, isRerun);
  const pipeline = pipelineModel(program, isRerun ? 6 : 5);
  const stride = isRerun ? 2 : 1;
  const period = stride * SAMPLE_PERIOD;
  const recorded = loadSampledInstructions();
  const threads = DEMO_THREAD_NAMES.map((name, cpu) => ({
    name,
    origin: { pid, tid: pid + cpu, cpu },
    phases: phasesOf(
      recorded.filter(({ thread }) => thread === cpu),
      program.symbol(BARRIER_FUNCTION).start,
    ),
  }));

  const session = new SpeSession(
    threads.map(() => MIDR),
    {
      userOnly: true,
      buildIdInMmap: true,
      terms: "ts_enable=1,jitter=1",
      config: [SpeConfig.TS_ENABLE | SpeConfig.JITTER],
      period,
      options: `-d -c ${period} -- recommend`,
    },
  );
  const spawned = threads.slice(1);
  session.start(
    pid,
    "recommend",
    spawned.map(({ origin }) => origin.tid),
  );
  for (const { origin, name } of spawned) session.file.comm({ ...origin, time: START_NS + 3 }, name);

  for (const { origin } of threads) {
    const start = stackOf(recorded, origin.cpu);
    session.file.mmap(
      { pid, time: START_NS + 4 },
      { path: origin.cpu ? "//anon" : "[stack]", start, length: STACK_BYTES, executable: false },
    );
  }

  let time = FIRST_SAMPLE_NS;
  for (const phase of upTo(threads[0].phases.length)) {
    const ends = threads.map(({ origin, phases }) => {
      const samples = phases[phase]
        .filter((_, n) => n % stride === 0)
        .map(cost)
        .flatMap(pipeline);
      if (!samples.length) return time;
      return session.play({ ...origin, time }, samples, {
        intervalNs: (_, n) => intervalNs(samples, n, period),
      });
    });
    time = Math.max(...ends);
  }
  for (const { origin } of threads.toReversed()) session.file.exit({ ...origin, time });
  const capture = speCapture(session);
  return { ...capture, truth: capture.truth.filter((_, n) => isRetired(session.played[n].sample)) };
}
