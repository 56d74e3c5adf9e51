/** Where each thread's trace lies: its legs, on one axis. docs/architecture.md explains them. */
import { getOrAdd, lastAtOrBefore } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import { AXES, type Axis } from "../../core/enums.ts";
import type { ReplaySegments, Scale } from "../../core/stack-rows.ts";
import { followAllStacks, type QueryContext, type Summary } from "../../engine/index.ts";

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

export interface ThreadIndex {
  axis: Axis;
  /** Those that the trace allows, the best first. */
  axes: Axis[];
  scale: Scale;
  segments: ReplaySegments;
  /** The busiest first, each with its legs in order. */
  threads: Map<number, Thread & { segments: number[] }>;
  summary: Summary;
  entries(segments: readonly number[]): Uint8Array;
}

function threadsOf(segments: ReplaySegments, summary: Summary): ThreadIndex["threads"] {
  const names = new Map(summary.threads.map((lane) => [lane.tid, lane]));
  const threads: ThreadIndex["threads"] = new Map();
  segments.tid.forEach((tid, segment) => {
    const thread = getOrAdd(threads, tid, () => ({
      tid,
      pid: names.get(tid)?.pid ?? -1,
      name: names.get(tid)?.name ?? "",
      cpus: [],
      instructions: 0,
      from: Infinity,
      until: -Infinity,
      isDated: segments.dated[segment] === 1,
      segments: [],
    }));
    thread.segments.push(segment);
    thread.instructions += segments.executed[segment];
    thread.from = Math.min(thread.from, segments.from[segment]);
    thread.until = Math.max(thread.until, segments.until[segment]);
    if (!thread.cpus.includes(segments.cpu[segment])) thread.cpus.push(segments.cpu[segment]);
  });
  return new Map(
    [...threads]
      .filter(([, { instructions }]) => instructions > 0)
      .sort(([, a], [, b]) => b.instructions - a.instructions || a.tid - b.tid),
  );
}

export async function threadIndexOf(
  context: QueryContext,
  wanted: Axis | undefined,
  control: Control,
): Promise<ThreadIndex> {
  const joined = await followAllStacks(context, control);
  const axes = AXES.filter((axis, n) => axis === "instructions" || joined.joiner.hasStamps(n));
  const axis = wanted ?? axes[0];
  if (!axes.includes(axis)) {
    throw new InputError(
      `This trace has no ${axis === "time" ? "timestamps on perf's clock" : "cycle counts"}.`,
      `Measure in ${axes.join(" or ")}, or record with \`-e cs_etm/${axis === "time" ? "timestamp" : "cycacc"}/u\`.`,
    );
  }
  return context.memo.get(["threadIndex", AXES.length], axis, control, () => {
    const { summary } = joined;
    const { segments, ...scale } = joined.joiner.layOut(AXES.indexOf(axis), summary.timeline?.start ?? 0n);
    const entries = (own: readonly number[]): Uint8Array => joined.joiner.entries(own, scale.axis);
    return Promise.resolve({
      axis,
      axes,
      scale,
      segments,
      threads: threadsOf(segments, summary),
      summary,
      entries,
    });
  });
}

/** The legs in which the thread ran any of these positions. */
export function segmentsAt(
  { threads, segments }: ThreadIndex,
  tid: number,
  from: number,
  until: number,
): number[] {
  const own = threads.get(tid)?.segments ?? [];
  const first = Math.max(
    0,
    lastAtOrBefore(own, (segment) => segments.position[segment] < from),
  );
  return own.slice(first, lastAtOrBefore(own, (segment) => segments.position[segment] < until) + 1);
}
