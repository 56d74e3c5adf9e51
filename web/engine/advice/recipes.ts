/** The `perf record` command for a goal. `doctor` knows the machine; the page assumes a typical one. */
import { RecordCommand } from "./record-command.ts";

export const GOALS = {
  trace: { needs: "coresight", about: "Every instruction and call" },
  cycles: { needs: "coresight", about: "Every instruction, with the cycles of each block" },
  crash: { needs: "coresight", about: "The last moments before a crash" },
  latency: { needs: "spe", about: "Slow operations of every kind" },
  memory: { needs: "spe", about: "Cache misses, NUMA and false sharing" },
  branches: { needs: "spe", about: "Mispredicted branches" },
} as const;
export type Goal = keyof typeof GOALS;
export const GOAL_NAMES = Object.keys(GOALS) as Goal[];

export const SCOPES = {
  program: "A program and all its threads",
  thread: "One thread",
  system: "The whole system",
} as const;
export type Scope = keyof typeof SCOPES;

export interface Wish {
  goal: Goal;
  scope: Scope;
  /** Whether to record the kernel too. */
  kernel?: boolean;
  workload?: readonly string[];
}

/** What all CPUs of a machine can do. */
export interface Abilities {
  spe?: { instances: { name: string; leastInterval: number }[] };
  coresight?: {
    /** Absent where the kernel has no such term. */
    threadIds?: boolean;
    /** The width of the term. Zero where a CPU has no timestamps. */
    timestampBits: number;
    cycles: boolean;
  };
  /** `perf_event_paranoid`, unless it is not known or does not bind the user. */
  paranoid?: number;
}

export const TYPICAL: Abilities = {
  spe: { instances: [{ name: "arm_spe", leastInterval: 0 }] },
  coresight: { threadIds: true, timestampBits: 1, cycles: true },
  paranoid: 2,
};

/** Sampling more often makes samples collide. */
const USUAL_INTERVAL = 4096;
const SPE_FILTERS: Partial<Record<Goal, Record<string, number>>> = {
  memory: { load_filter: 1, store_filter: 1, pa_enable: 1 },
  branches: { branch_filter: 1 },
};

/** The highest `perf_event_paranoid` at which an ordinary user may record it. */
export function paranoidFor({ goal, scope, kernel }: Wish): number {
  // A trace buffer of any use is more memory than such a user may lock.
  if (GOALS[goal].needs === "coresight") return -1;
  return scope === "system" ? 0 : kernel || goal === "memory" ? 1 : 2;
}

function addTrace(command: RecordCommand, wish: Wish, can: NonNullable<Abilities["coresight"]>): void {
  const isPerThread = wish.scope === "thread";
  // All ones leave only the timestamps at syncs, which cost next to nothing and still place an `exec`.
  const timestamp = isPerThread ? 2 ** can.timestampBits - 1 : Math.min(1, can.timestampBits);
  command.add("-e", "cs_etm//").terms({
    timestamp,
    // perf asks for the thread ID by itself, except for one thread, and then refuses a CPU that lacks it.
    contextid: isPerThread || can.threadIds === undefined ? undefined : Number(can.threadIds),
    cycacc: wish.goal === "cycles" ? 1 : undefined,
  });
  if (can.timestampBits) command.add("-T");
  if (wish.goal === "crash") command.add("-Se");
  else command.enlarge("trace", 16);
  if (wish.kernel) command.add("--kcore");
}

/** Nothing if the machine cannot record it. */
export function commandFor(wish: Wish, { spe, coresight, paranoid = -1 }: Abilities): string | undefined {
  const command = new RecordCommand([], wish.workload?.length ? wish.workload : ["./program"]);
  if (GOALS[wish.goal].needs === "coresight") {
    if (!coresight || (wish.goal === "cycles" && !coresight.cycles)) return undefined;
    addTrace(command, wish, coresight);
  } else {
    if (!spe) return undefined;
    for (const { name } of spe.instances) command.add("-e", `${name}//`);
    command.terms({ ts_enable: 1, jitter: 1, ...SPE_FILTERS[wish.goal] });
    command.add("-c", String(Math.max(USUAL_INTERVAL, ...spe.instances.map((each) => each.leastInterval))));
    // With it, perf records the mappings of data too.
    if (wish.goal === "memory") command.add("-d");
  }
  if (!wish.kernel) command.userOnly();
  if (wish.scope !== "program") command.add(wish.scope === "thread" ? "--per-thread" : "-a");
  return `${paranoid > paranoidFor(wish) ? "sudo " : ""}${command.toString()}`;
}
