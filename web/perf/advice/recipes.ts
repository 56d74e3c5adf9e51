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
  spe?: { instances: { name: string; minInterval: number }[] };
  coresight?: {
    /** Absent where the kernel has no such term. */
    threadIds?: boolean;
    /** The width of the term. Zero where a CPU has no timestamps that follow perf's clock. */
    timestampBits: number;
    cycles: boolean;
    /** Whether the kernel has the term `cc_threshold`. */
    setsCycleThreshold: boolean;
  };
  /** `perf_event_paranoid`, unless it is not known or does not bind the user. */
  paranoid?: number;
  /** Absent for a current one. perf is taken to be as old. */
  kernel?: KernelVersion;
}

export type KernelVersion = readonly [major: number, minor: number];

export const isBefore = (kernel: KernelVersion | undefined, major: number, minor: number): boolean =>
  !!kernel && (kernel[0] - major || kernel[1] - minor) < 0;

export const TYPICAL: Abilities = {
  spe: { instances: [{ name: "arm_spe", minInterval: 0 }] },
  coresight: { threadIds: true, timestampBits: 1, cycles: true, setsCycleThreshold: true },
  paranoid: 2,
};

/** Sampling more often makes samples collide. */
const USUAL_INTERVAL = 4096;
/** The driver's default of 256 cannot tell blocks apart. It raises this to the least that the CPU allows. */
const CYCLE_THRESHOLD = 4;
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

/** Before Linux 6.12, physical addresses need CAP_PERFMON, whatever `perf_event_paranoid` is. */
export function needsCapability({ goal }: Wish, { kernel }: Pick<Abilities, "kernel">): boolean {
  return goal === "memory" && isBefore(kernel, 6, 12);
}

export function needsRoot(wish: Wish, can: Pick<Abilities, "paranoid" | "kernel">): boolean {
  return can.paranoid !== undefined && (can.paranoid > paranoidFor(wish) || needsCapability(wish, can));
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
    cc_threshold: wish.goal === "cycles" && can.setsCycleThreshold ? CYCLE_THRESHOLD : undefined,
  });
  command.add("-T");
  if (wish.goal === "crash") command.add("-Se");
  else command.enlarge("trace", 16);
  if (wish.kernel) command.add("--kcore");
}

/** Nothing if the machine cannot record it. */
export function commandFor(wish: Wish, can: Abilities): string | undefined {
  const { spe, coresight } = can;
  const command = new RecordCommand([], wish.workload?.length ? wish.workload : ["./program"]);
  if (GOALS[wish.goal].needs === "coresight") {
    if (!coresight || (wish.goal === "cycles" && !coresight.cycles)) return undefined;
    addTrace(command, wish, coresight);
  } else {
    if (!spe) return undefined;
    for (const { name } of spe.instances) command.add("-e", `${name}//`);
    command.terms({ ts_enable: 1, jitter: 1, ...SPE_FILTERS[wish.goal] });
    command.add("-c", String(Math.max(USUAL_INTERVAL, ...spe.instances.map((each) => each.minInterval))));
    // With it, perf records the mappings of data too.
    command.add("-d");
  }
  if (!wish.kernel) command.userOnly();
  if (wish.scope !== "program") command.add(wish.scope === "thread" ? "--per-thread" : "-a");
  // Current perf keeps build IDs in the mappings alone, where `perf archive` does not find those of a trace.
  if (!isBefore(can.kernel, 5, 12)) command.add("--no-buildid-mmap");
  return `${needsRoot(wish, can) ? "sudo " : ""}${command.toString()}`;
}

/** What collects the binaries afterwards. Only root can read what root has recorded. */
export function archiveCommandFor(wishes: readonly Wish[], can: Abilities): string {
  return `${wishes.some((wish) => needsRoot(wish, can)) ? "sudo " : ""}perf archive`;
}

export const WITHOUT_PERF_ARCHIVE =
  "Some distributions lack it. `sightline bundle perf.data -o run.sightline` on that machine collects them too.";

/** The command for a program on a typical machine, for messages that say what to record in place of a capture. */
export function usualCommand(goal: Goal): string {
  return commandFor({ goal, scope: "program" }, TYPICAL) ?? "sightline doctor";
}
