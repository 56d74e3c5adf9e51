/** Where each thread's trace lies: its legs, on one axis. docs/architecture.md explains them. */
import { InputError } from "../../perf/source.ts";
import { getOrAdd, lastAtOrBefore } from "../collections.ts";
import { deleteWith } from "../core.ts";
import { AXES, type Axis } from "../enums.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "../queries/context.ts";
import { Stacks } from "../queries/stacks.ts";
import { summarize, type Summary, type SummaryOptions } from "../queries/summary.ts";
import type { Legs, Scale, StackJoiner } from "./rows.ts";

export interface Thread {
  tid: number;
  pid: number;
  name: string;
  cpus: number[];
  instructions: number;
  /** On the axis. Without any timestamp, a thread has no place on that of time. */
  from: number;
  until: number;
  isDated: boolean;
}

export interface Course {
  axis: Axis;
  /** Those that the trace allows, the best first. */
  axes: Axis[];
  scale: Scale;
  legs: Legs;
  /** The busiest first, each with its legs in order. */
  threads: Map<number, Thread & { legs: number[] }>;
  summary: Summary;
  entries(legs: readonly number[]): Uint8Array;
}

/** A pass over the whole trace, and the joiner that has followed it. */
interface Joined {
  summary: Summary;
  joiner: StackJoiner;
}

const JOINED = ["joined", 1] as const;

async function join(context: QueryContext, options: SummaryOptions): Promise<Joined> {
  const stacks = new Stacks(context);
  const joined = deleteWith({ joiner: stacks.joiner }, stacks.joiner);
  const summary = await summarize(context, {}, { ...options, timeline: true }, stacks);
  joined.joiner.finish();
  return Object.assign(joined, { summary });
}

/** The summary of the whole trace with its call tree. Queries about calls then need no first pass of their own. */
export async function summarizeWhole(context: QueryContext, options: SummaryOptions): Promise<Summary> {
  const { summary } = await context.memo.get(JOINED, 0, options, (own) =>
    join(context, { ...options, ...own }),
  );
  return summary;
}

function threadsOf(legs: Legs, summary: Summary): Course["threads"] {
  const names = new Map(summary.threads.map((lane) => [lane.tid, lane]));
  const threads: Course["threads"] = new Map();
  legs.tid.forEach((tid, leg) => {
    const thread = getOrAdd(threads, tid, () => ({
      tid,
      pid: names.get(tid)?.pid ?? -1,
      name: names.get(tid)?.name ?? "",
      cpus: [],
      instructions: 0,
      from: Infinity,
      until: -Infinity,
      isDated: legs.dated[leg] === 1,
      legs: [],
    }));
    thread.legs.push(leg);
    thread.instructions += legs.executed[leg];
    thread.from = Math.min(thread.from, legs.from[leg]);
    thread.until = Math.max(thread.until, legs.until[leg]);
    if (!thread.cpus.includes(legs.cpu[leg])) thread.cpus.push(legs.cpu[leg]);
  });
  return new Map(
    [...threads]
      .filter(([, { instructions }]) => instructions > 0)
      .sort(([, a], [, b]) => b.instructions - a.instructions || a.tid - b.tid),
  );
}

export async function courseOf(
  context: QueryContext,
  wanted: Axis | undefined,
  control: Control,
): Promise<Course> {
  const joined = await context.memo.get(JOINED, 0, control, (own) => join(context, own));
  const axes = AXES.filter((axis, n) => axis === "instructions" || joined.joiner.hasStamps(n));
  const axis = wanted ?? axes[0];
  if (!axes.includes(axis)) {
    throw new InputError(
      `This trace has no ${axis === "time" ? "timestamps on perf's clock" : "cycle counts"}.`,
      `Measure in ${axes.join(" or ")}, or record with \`-e cs_etm/${axis === "time" ? "timestamp" : "cycacc"}/u\`.`,
    );
  }
  return context.memo.get(["course", AXES.length], axis, control, () => {
    const { summary } = joined;
    const { legs, ...scale } = joined.joiner.layOut(AXES.indexOf(axis), summary.timeline?.start ?? 0n);
    const entries = (own: readonly number[]): Uint8Array => joined.joiner.entries(own, scale.axis);
    return Promise.resolve({ axis, axes, scale, legs, threads: threadsOf(legs, summary), summary, entries });
  });
}

/** The legs in which the thread ran any of these positions. */
export function legsAt({ threads, legs }: Course, tid: number, from: number, until: number): number[] {
  const own = threads.get(tid)?.legs ?? [];
  const first = Math.max(
    0,
    lastAtOrBefore(own, (leg) => legs.position[leg] < from),
  );
  return own.slice(first, lastAtOrBefore(own, (leg) => legs.position[leg] < until) + 1);
}
