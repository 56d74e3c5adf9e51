import type { Recording } from "../../perf/recording.ts";
import { getOrAdd } from "../collections.ts";

/** A thread with the lowest of its CPUs, or a CPU. What is not known is -1. */
export interface Lane {
  cpu: number;
  pid: number;
  tid: number;
  name: string;
  count: number;
  /** For samples the sum of their latencies, for trace what its cycle counts add up to. */
  cycles: number;
  exceptions: number;
}

const busiestFirst = (lanes: Iterable<Lane>): Lane[] =>
  Array.from(lanes, (lane) => ({ ...lane })).sort(
    (a, b) => b.count - a.count || a.cpu - b.cpu || a.pid - b.pid || a.tid - b.tid,
  );

function addTo(lane: Lane, count: number, cycles: number, exceptions: number): void {
  lane.count += count;
  lane.cycles += cycles;
  lane.exceptions += exceptions;
}

/** Counts by thread and by CPU. */
export class Lanes {
  /** A thread's ID can be used again in another process. */
  private readonly threads = new Map<number, Lane[]>();
  private readonly cpus = new Map<number, Lane>();
  /** The last that were added to, as most rows are of the same. */
  private thread?: Lane;
  private cpu?: Lane;

  constructor(private readonly names: Recording["names"]) {}

  add(cpu: number, pid: number, tid: number, count: number, cycles = 0, exceptions = 0): void {
    if (this.thread?.tid !== tid || this.thread.pid !== pid) this.thread = this.threadOf(cpu, pid, tid);
    if (this.cpu?.cpu !== cpu) this.cpu = this.cpuOf(cpu);
    this.thread.cpu = Math.min(this.thread.cpu, cpu);
    addTo(this.thread, count, cycles, exceptions);
    addTo(this.cpu, count, cycles, exceptions);
  }

  build(): Record<"threads" | "cpus", Lane[]> {
    return {
      threads: busiestFirst([...this.threads.values()].flat()),
      cpus: busiestFirst(this.cpus.values()),
    };
  }

  private threadOf(cpu: number, pid: number, tid: number): Lane {
    const known = this.threads.get(tid)?.find((lane) => lane.pid === pid);
    if (known) return known;
    const name = this.names.get(tid) ?? this.names.get(pid) ?? "";
    const lane = { cpu, pid, tid, name, count: 0, cycles: 0, exceptions: 0 };
    getOrAdd(this.threads, tid, () => []).push(lane);
    return lane;
  }

  private cpuOf(cpu: number): Lane {
    return getOrAdd(this.cpus, cpu, () => ({
      cpu,
      pid: -1,
      tid: -1,
      name: "",
      count: 0,
      cycles: 0,
      exceptions: 0,
    }));
  }
}
