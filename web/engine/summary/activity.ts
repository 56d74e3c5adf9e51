import { getOrAdd } from "../../base/collections.ts";
import type { Recording } from "../../perf/recording.ts";

/** What is added up for a thread or a CPU. */
export interface ActivityAmounts {
  count: number;
  /** For SPE samples the sum of their total latencies, for trace what its cycle counts add up to. */
  cycles: number;
  /** Of SPE samples. */
  execution: number;
  /** Of ordinary samples. */
  period: number;
  /** Of instruction trace. */
  exceptions: number;
}

/** A thread with the lowest of its CPUs, or a CPU. What is not known is -1. */
export interface Activity extends ActivityAmounts {
  cpu: number;
  pid: number;
  tid: number;
  name: string;
}

function noActivity(cpu: number, pid: number, tid: number, name: string): Activity {
  return { cpu, pid, tid, name, count: 0, cycles: 0, execution: 0, period: 0, exceptions: 0 };
}

const busiestFirst = (a: Activity, b: Activity): number =>
  b.execution - a.execution ||
  b.period - a.period ||
  b.count - a.count ||
  a.cpu - b.cpu ||
  a.pid - b.pid ||
  a.tid - b.tid;

const sortedCopies = (lanes: Iterable<Activity>): Activity[] =>
  Array.from(lanes, (lane) => ({ ...lane })).sort(busiestFirst);

function addTo(lane: Activity, amounts: Partial<ActivityAmounts>): void {
  lane.count += amounts.count ?? 0;
  lane.cycles += amounts.cycles ?? 0;
  lane.execution += amounts.execution ?? 0;
  lane.period += amounts.period ?? 0;
  lane.exceptions += amounts.exceptions ?? 0;
}

/** Counts by thread and by CPU. */
export class ActivityByThreadAndCpu {
  /** A thread's ID can be used again in another process. */
  private readonly threads = new Map<number, Activity[]>();
  private readonly cpus = new Map<number, Activity>();
  /** The last that were added to, as most rows are of the same. */
  private thread?: Activity;
  private cpu?: Activity;

  constructor(private readonly names: Recording["names"]) {}

  add(cpu: number, pid: number, tid: number, amounts: Partial<ActivityAmounts>): void {
    if (this.thread?.tid !== tid || this.thread.pid !== pid) this.thread = this.threadOf(cpu, pid, tid);
    if (this.cpu?.cpu !== cpu) this.cpu = getOrAdd(this.cpus, cpu, () => noActivity(cpu, -1, -1, ""));
    this.thread.cpu = Math.min(this.thread.cpu, cpu);
    addTo(this.thread, amounts);
    addTo(this.cpu, amounts);
  }

  build(): Record<"threads" | "cpus", Activity[]> {
    return {
      threads: sortedCopies([...this.threads.values()].flat()),
      cpus: sortedCopies(this.cpus.values()),
    };
  }

  private threadOf(cpu: number, pid: number, tid: number): Activity {
    const known = this.threads.get(tid)?.find((lane) => lane.pid === pid);
    if (known) return known;
    const lane = noActivity(cpu, pid, tid, this.names.get(tid) ?? this.names.get(pid) ?? "");
    getOrAdd(this.threads, tid, () => []).push(lane);
    return lane;
  }
}
