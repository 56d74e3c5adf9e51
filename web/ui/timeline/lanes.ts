import type { Summary } from "../../engine/queries/summary.ts";
import type { Timeline } from "../../engine/queries/timeline.ts";
import type { View } from "../../share/view.ts";

export interface TimelineLane {
  id: number;
  label: string;
}

/** A lane by bin: all of its activity, and what passes the filters on CPUs and threads. */
export type Activity = Record<"all" | "selected", Float32Array>;
export type LaneKind = "cpus" | "threads";

/** Of more lanes than this, the busiest are shown. */
const MOST_LANES = 300;

export function lanesOf(summary: Summary, by: LaneKind): { lanes: TimelineLane[]; hidden: number } {
  const own = new Map<number, TimelineLane>();
  // They come busiest first. A thread's ID can be used again in another process.
  for (const { cpu, tid, name, count } of summary[by]) {
    const id = by === "cpus" ? cpu : tid;
    if (count && !own.has(id))
      own.set(id, { id, label: id < 0 ? "Unknown" : by === "cpus" ? `CPU ${id}` : `${name} ${id}`.trim() });
  }
  const lanes = [...own.values()].slice(0, MOST_LANES);
  if (by === "cpus") lanes.sort((a, b) => a.id - b.id);
  return { lanes, hidden: own.size - lanes.length };
}

export function activityOf(
  summary: Summary,
  timeline: Timeline,
  by: LaneKind,
  lanes: TimelineLane[],
  { cpus, tids, pids }: NonNullable<View["filter"]> = {},
): Activity[] {
  const bins = (): Float32Array => new Float32Array(timeline.binCount);
  const activities = new Map(lanes.map(({ id }) => [id, { all: bins(), selected: bins() }]));
  const processes = new Map(pids?.length ? summary.threads.map(({ tid, pid }) => [tid, pid]) : []);
  const allows = (list: readonly number[] | undefined, id: number): boolean =>
    !list?.length || list.includes(id);
  const { cpu, tid, bin, weight } = timeline;
  const ids = by === "cpus" ? cpu : tid;
  for (let row = 0; row < ids.length; row++) {
    const activity = activities.get(ids[row]);
    if (!activity) continue;
    activity.all[bin[row]] += weight[row];
    if (allows(cpus, cpu[row]) && allows(tids, tid[row]) && allows(pids, processes.get(tid[row]) ?? tid[row]))
      activity.selected[bin[row]] += weight[row];
  }
  return [...activities.values()];
}

/** The height of a full lane. A few spikes are cut off, or they would flatten all the rest. */
export function peakOf(activities: Activity[]): number {
  const heights = new Float32Array(activities.flatMap(({ all }) => [...all.filter(Boolean)])).sort();
  return heights[Math.floor(0.98 * heights.length)];
}

/** Draws each lane as an area, all to one scale. */
export function drawLanes(
  context: CanvasRenderingContext2D,
  lanes: Activity[],
  peak: number,
  width: number,
  laneHeight: number,
  colors: Record<"all" | "selected", string>,
): void {
  lanes.forEach((lane, n) => {
    const floor = (n + 1) * laneHeight - 1;
    for (const part of ["all", "selected"] as const) {
      const step = width / lane[part].length;
      context.beginPath();
      context.moveTo(0, floor);
      lane[part].forEach((weight, bin, weights) => {
        if (weight === 0 && !weights[bin - 1]) return;
        const top = floor - (weight ? Math.max(1.5, Math.min(1, weight / peak) * (laneHeight - 4)) : 0);
        if (!weights[bin - 1]) context.lineTo(bin * step, floor);
        context.lineTo(bin * step, top);
        context.lineTo((bin + 1) * step, top);
      });
      context.lineTo(width, floor);
      context.fillStyle = colors[part];
      context.fill();
    }
  });
}
