import type { Summary, Timeline } from "../../../engine/index.ts";
import type { View } from "../../../share/view.ts";
import { pixelSnapper } from "../../components/size.ts";

export interface TimelineLane {
  id: number;
  label: string;
}

/** A lane by bin: all of its activity, and what passes the filters on CPUs and threads. They may be one array. */
export type Activity = Record<"all" | "selected", Float32Array>;
export type LaneKind = "cpus" | "threads";

/** Of more lanes than this, the busiest are shown. */
const MAX_LANES = 300;

export function lanesOf(summary: Summary, by: LaneKind): { lanes: TimelineLane[]; hidden: number } {
  const ids = new Set<number>();
  const lanes: TimelineLane[] = [];
  // They come busiest first. A thread's ID can be used again in another process.
  for (const { cpu, tid, name, count } of summary[by]) {
    const id = by === "cpus" ? cpu : tid;
    if (!count || ids.has(id)) continue;
    ids.add(id);
    if (lanes.length < MAX_LANES)
      lanes.push({ id, label: id < 0 ? "Unknown" : by === "cpus" ? `CPU ${id}` : `${name} ${id}`.trim() });
  }
  if (by === "cpus") lanes.sort((a, b) => a.id - b.id);
  return { lanes, hidden: ids.size - lanes.length };
}

export function activityOf(
  summary: Summary,
  timeline: Timeline,
  by: LaneKind,
  lanes: TimelineLane[],
  { cpus, tids, pids }: NonNullable<View["filter"]> = {},
): Activity[] {
  const isFiltered = !!(cpus?.length || tids?.length || pids?.length);
  const activities = new Map(
    lanes.map(({ id }) => {
      const all = new Float32Array(timeline.binCount);
      return [id, { all, selected: isFiltered ? all.slice() : all }];
    }),
  );
  const processes = new Map(pids?.length ? summary.threads.map(({ tid, pid }) => [tid, pid]) : []);
  const allows = (list: readonly number[] | undefined, id: number): boolean =>
    !list?.length || list.includes(id);
  const { cpu, tid, bin, weight } = timeline;
  const ids = by === "cpus" ? cpu : tid;
  for (let row = 0; row < ids.length; row++) {
    const activity = activities.get(ids[row]);
    if (!activity) continue;
    activity.all[bin[row]] += weight[row];
    if (!isFiltered) continue;
    if (allows(cpus, cpu[row]) && allows(tids, tid[row]) && allows(pids, processes.get(tid[row]) ?? tid[row]))
      activity.selected[bin[row]] += weight[row];
  }
  return [...activities.values()];
}

/** The height of a full lane. A few spikes are cut off, or they would flatten all the rest. */
export function peakOf(activities: Activity[]): number {
  const bins = activities[0]?.all.length ?? 0;
  const heights = new Float32Array(activities.length * bins);
  activities.forEach(({ all }, n) => heights.set(all, n * bins));
  const zeros = heights.sort().lastIndexOf(0) + 1;
  return heights[zeros + Math.floor(0.98 * (heights.length - zeros))];
}

/** A bar for each run of bins of one height. On whole pixels, they fill far faster than a path. */
function drawBars(
  context: CanvasRenderingContext2D,
  weights: Float32Array,
  heightOf: (weight: number) => number,
  width: number,
  floor: number,
): void {
  const [step, toPixel] = [width / weights.length, pixelSnapper()];
  for (let bin = 0; bin < weights.length;) {
    const left = toPixel(bin * step);
    const height = heightOf(weights[bin]);
    do bin++;
    while (bin < weights.length && heightOf(weights[bin]) === height);
    if (height) context.fillRect(left, floor - height, toPixel(bin * step) - left || 1, height);
  }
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
  const toPixel = pixelSnapper();
  const heightOf = (weight: number): number =>
    weight && toPixel(Math.max(1.5, Math.min(1, weight / peak) * (laneHeight - 4)));
  for (const part of ["all", "selected"] as const) {
    context.fillStyle = colors[part];
    lanes.forEach((lane, n) => {
      if (part === "selected" || lane.all !== lane.selected)
        drawBars(context, lane[part], heightOf, width, (n + 1) * laneHeight - 1);
    });
  }
}
