import { formatCount, formatDuration, formatRounded } from "../../base/format.ts";
import type { Interval } from "../../base/interval.ts";
import type { Timeline } from "../../engine/index.ts";
import type { View } from "../../share/view.ts";

/** Positions count from the start of the timeline, and so fit a double. */
export const timelineExtent = ({ binCount, binWidth }: Timeline): number => binCount * binWidth;

export function formatPosition({ axis }: Timeline, position: number): string {
  return position === 0 ? "0" : axis === "time" ? formatDuration(position) : formatRounded(position);
}

/** Round positions, about `count` of them. */
export function axisTicks(timeline: Timeline, count: number): number[] {
  const rough = Math.max(1, timelineExtent(timeline) / count);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  return Array.from({ length: Math.ceil(timelineExtent(timeline) / step) }, (_, n) => n * step);
}

export function selectedRanges({ axis, start }: Timeline, filter: View["filter"]): Interval<number>[] {
  if (axis === "instructions") return filter?.instructions ? [filter.instructions] : [];
  return (filter?.times ?? []).map(({ from, until }) => ({
    from: Number(from - start),
    until: Number(until - start),
  }));
}

export function filterOfRange({ axis, start }: Timeline, selection?: Interval<number>): View["filter"] {
  if (!selection) return { times: undefined, instructions: undefined };
  const [from, until] = [Math.floor(selection.from), Math.ceil(selection.until)];
  return axis === "instructions"
    ? { instructions: { from, until } }
    : { times: [{ from: start + BigInt(from), until: start + BigInt(until) }] };
}

export function describeInterval(timeline: Timeline | undefined, { from, until }: Interval): string {
  if (!timeline) return "Time";
  if (timeline.axis === "instructions") return "Time, by buffer";
  const [first, last] = [from, until].map((time) =>
    Math.max(0, Math.min(Number(time - timeline.start), timelineExtent(timeline))),
  );
  if (timeline.axis === "buffers") return `Records ${formatCount(first)} to ${formatCount(last)}`;
  return `${formatDuration(last - first)} from ${first ? formatDuration(first) : "the start"}`;
}
