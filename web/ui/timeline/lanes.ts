import type { Summary } from "../../engine/queries/summary.ts";
import type { Timeline } from "../../engine/queries/timeline.ts";
import type { View } from "../../share/view.ts";

export interface TimelineLane {
  id: number;
  label: string;
  /** By bin: all of its activity, and what passes the filters on CPUs and threads. */
  all: Float32Array;
  selected: Float32Array;
}

/** Of more lanes than this, the busiest are shown. */
const MOST_LANES = 300;
const LANES_FOR_PEAK = 32;

export function lanesOf(
  summary: Summary,
  timeline: Timeline,
  by: "cpus" | "threads",
  filter: View["filter"] = {},
): { lanes: TimelineLane[]; hidden: number } {
  const threads = new Map(summary.threads.map((lane) => [lane.tid, lane]));
  const ids = by === "cpus" ? timeline.cpu : timeline.tid;
  const totals = new Map<number, number>();
  ids.forEach((id, row) => totals.set(id, (totals.get(id) ?? 0) + timeline.weight[row]));
  const busiest = [...totals].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, MOST_LANES);
  if (by === "cpus") busiest.sort((a, b) => a[0] - b[0]);

  const lanes = new Map<number, TimelineLane>();
  for (const [id] of busiest) {
    const label =
      id < 0 ? "Unknown" : by === "cpus" ? `CPU ${id}` : `${threads.get(id)?.name ?? ""} ${id}`.trim();
    lanes.set(id, {
      id,
      label,
      all: new Float32Array(timeline.binCount),
      selected: new Float32Array(timeline.binCount),
    });
  }
  const allows = (list: readonly number[] | undefined, id: number): boolean =>
    !list?.length || list.includes(id);
  ids.forEach((id, row) => {
    const [lane, bin, tid] = [lanes.get(id), timeline.bin[row], timeline.tid[row]];
    if (!lane) return;
    lane.all[bin] += timeline.weight[row];
    const passes =
      allows(filter.cpus, timeline.cpu[row]) &&
      allows(filter.tids, tid) &&
      allows(filter.pids, threads.get(tid)?.pid ?? tid);
    if (passes) lane.selected[bin] += timeline.weight[row];
  });
  return { lanes: [...lanes.values()], hidden: totals.size - lanes.size };
}

/** Draws each lane as an area, all to one scale. */
export function drawLanes(
  context: CanvasRenderingContext2D,
  lanes: TimelineLane[],
  width: number,
  laneHeight: number,
  colors: Record<"all" | "selected", string>,
): void {
  // A few spikes are cut off, or they would flatten all the rest.
  const stride = Math.ceil(lanes.length / LANES_FOR_PEAK);
  const heights = Float32Array.from(
    lanes.flatMap(({ all }, n) => (n % stride ? [] : [...all.filter(Boolean)])),
  ).sort();
  const peak = heights[Math.floor(0.98 * heights.length)];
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
