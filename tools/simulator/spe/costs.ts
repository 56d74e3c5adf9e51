/** A seeded model of what an executed instruction cost. */
import type { Program } from "../program.ts";
import type { Random } from "../random.ts";
import { type Level, TYPICAL_LATENCY } from "./models.ts";
import { ACCESS_EVENTS, eventsOf, issueLatencyOf, type Sample, SpeEvent } from "./sample.ts";

const { RETIRED, L1_REFILL, TLB_WALK, NOT_TAKEN, MISPREDICTED, LLC_ACCESS, LLC_MISS, REMOTE } = SpeEvent;

const MISS_EVENTS: Record<Level, number> = {
  l1: 0,
  l2: L1_REFILL,
  l3: L1_REFILL | LLC_ACCESS,
  peer: L1_REFILL | LLC_ACCESS,
  dram: L1_REFILL | LLC_ACCESS | LLC_MISS,
  remote: L1_REFILL | LLC_ACCESS | LLC_MISS | REMOTE,
  io: L1_REFILL | LLC_ACCESS,
  "*": L1_REFILL | LLC_ACCESS,
};

export interface Access {
  pc: number;
  dataVa: number;
  walksTables: boolean;
}

function accessSample(
  op: "load" | "store",
  access: Access,
  cycles: number,
  events: number,
  random: Random,
): Sample {
  const issueLatency = random.between(1, 5);
  const translationLatency = access.walksTables ? random.between(30, 120) : 1;
  return {
    pc: access.pc,
    op,
    dataVa: access.dataVa,
    issueLatency,
    translationLatency,
    latency: issueLatency + translationLatency + cycles,
    events: ACCESS_EVENTS | events | (access.walksTables ? TLB_WALK : 0),
  };
}

export function loadSample(
  access: Access,
  { source, level }: { source: number; level: Level },
  random: Random,
): Sample {
  const cycles = Math.floor(
    TYPICAL_LATENCY[level] * (0.75 + 0.6 * random.fraction() ** 2 + 0.2 * random.fraction()),
  );
  return { ...accessSample("load", access, cycles, MISS_EVENTS[level], random), source };
}

export function storeSample(access: Access, random: Random): Sample {
  return accessSample("store", access, random.between(3, 9), 0, random);
}

/** For a branch, or any other instruction that accesses no memory. */
export function plainSample(program: Program, pc: number, nextPc: number, random: Random): Sample {
  if (program.operationAt(pc) !== "branch") return { pc, op: "other", latency: random.between(3, 12) };
  const flow = program.flowAt(pc);
  const conditional = flow === "conditional";
  const direct = conditional || flow === "jump" || flow === "call";
  const mispredicted = conditional && random.chance(0.03);
  return {
    pc,
    op: "branch",
    target: nextPc,
    subclass: Number(conditional) | (Number(!direct) << 1),
    latency: random.between(4, 12) + (mispredicted ? 11 : 0),
    events: RETIRED | (conditional && nextPc === pc + 4 ? NOT_TAKEN : 0) | (mispredicted ? MISPREDICTED : 0),
  };
}

/** The same operation when it must wait so many more cycles for an operand before it can issue. */
export function waitingFor(sample: Sample, cycles: number): Sample {
  return { ...sample, latency: sample.latency + cycles, issueLatency: issueLatencyOf(sample) + cycles };
}

/** The same operation on the wrong path of a mispredicted branch. */
export function unretired(sample: Sample): Sample {
  return { ...sample, events: eventsOf(sample) & ~BigInt(RETIRED) };
}
