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

/** Counts by thread and by CPU. */
export class Lanes {
  /** A thread's ID can be used again in another process. */
  private readonly threads = new Map<number, Lane[]>();
  private readonly cpus = new Map<number, Lane>();

  constructor(private readonly names: Recording["names"]) {}

  add(cpu: number, pid: number, tid: number, count: number, cycles = 0, exceptions = 0): void {
    const thread = this.threads.get(tid)?.find((lane) => lane.pid === pid) ?? this.newThread(cpu, pid, tid);
    thread.cpu = Math.min(thread.cpu, cpu);
    for (const lane of [thread, this.cpus.get(cpu) ?? this.newCpu(cpu)]) {
      lane.count += count;
      lane.cycles += cycles;
      lane.exceptions += exceptions;
    }
  }

  build(): Record<"threads" | "cpus", Lane[]> {
    return {
      threads: busiestFirst([...this.threads.values()].flat()),
      cpus: busiestFirst(this.cpus.values()),
    };
  }

  private newThread(cpu: number, pid: number, tid: number): Lane {
    const name = this.names.get(tid) ?? this.names.get(pid) ?? "";
    const lane = { cpu, pid, tid, name, count: 0, cycles: 0, exceptions: 0 };
    getOrAdd(this.threads, tid, () => []).push(lane);
    return lane;
  }

  private newCpu(cpu: number): Lane {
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
