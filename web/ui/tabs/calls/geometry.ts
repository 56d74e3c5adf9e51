/** Where things are in the flame chart. */
import type { Chart, ChartPlan } from "../../../analyses/calls/chart.ts";
import type { Interval } from "../../../base/interval.ts";
import type { CallRows } from "../../../core/stack-rows.ts";

export const [ROW_PX, TITLE_PX] = [18, 24];
/** What is thinner is drawn, and can be pointed at, this wide. */
export const MIN_PX = 1;
const [TRACK_GAP_PX, REACH_PX] = [6, 3];

export type Zoom = Interval<number>;

export interface Track {
  thread: ChartPlan["threads"][number];
  top: number;
  bottom: number;
  isFolded: boolean;
}

export interface Hit {
  tid: number;
  rows: CallRows;
  row: number;
}

export function tracksOf({ threads }: ChartPlan, folded: ReadonlySet<number>): Track[] {
  let bottom = 0;
  return threads
    .filter(({ isDated }) => isDated)
    .map((thread) => {
      const top = bottom;
      const isFolded = folded.has(thread.tid);
      bottom += TITLE_PX + (isFolded ? 0 : thread.depth * ROW_PX + TRACK_GAP_PX);
      return { thread, top, bottom, isFolded };
    });
}

export function extentOf(tracks: Track[]): Zoom {
  const from = tracks.reduce((least, { thread }) => Math.min(least, thread.from), Infinity);
  return { from, until: tracks.reduce((most, { thread }) => Math.max(most, thread.until), from + 1) };
}

/** The least part of an axis that the chart zooms to. */
const MIN_LENGTH = 4;

export function within(extent: Zoom, { from, until }: Zoom): Zoom {
  const length = Math.min(Math.max(until - from, MIN_LENGTH), extent.until - extent.from);
  const start = Math.max(extent.from, Math.min(from, extent.until - length));
  return { from: start, until: start + length };
}

/** What lies at `share` of the width stays there. */
export function zoomed({ from, until }: Zoom, factor: number, share: number): Zoom {
  const length = Math.max(MIN_LENGTH, (until - from) * factor);
  const start = from + share * (until - from - length);
  return { from: start, until: start + length };
}

export function panned({ from, until }: Zoom, share: number): Zoom {
  return { from: from + share * (until - from), until: until + share * (until - from) };
}

export function hitAt(
  chart: Chart,
  tracks: Track[],
  zoom: Zoom,
  width: number,
  x: number,
  y: number,
): Hit | undefined {
  const track = tracks.find(({ top, bottom }) => y >= top + TITLE_PX && y < bottom);
  const rows = track && chart.threads.get(track.thread.tid);
  if (!rows) return undefined;
  const depth = Math.floor((y - track.top - TITLE_PX) / ROW_PX);
  const perPixel = (zoom.until - zoom.from) / width;
  const at = zoom.from + x * perPixel;
  let [best, least] = [-1, REACH_PX * perPixel];
  rows.depth.forEach((own, row) => {
    const distance = Math.max(0, rows.from[row] - at, at - rows.until[row]);
    if (own === depth && distance <= least) [best, least] = [row, distance];
  });
  return best < 0 ? undefined : { tid: track.thread.tid, rows, row: best };
}

/** The next call in a direction, for the keyboard. */
export function neighbourOf({ tid, rows, row }: Hit, key: string): Hit | undefined {
  const [depth, from, until] = [rows.depth[row], rows.from[row], rows.until[row]];
  const scoreOf: ((other: number) => number | false) | undefined = {
    ArrowLeft: (other: number) => rows.depth[other] === depth && rows.from[other] < from && rows.from[other],
    ArrowRight: (other: number) =>
      rows.depth[other] === depth && rows.from[other] > from && -rows.from[other],
    ArrowUp: (other: number) =>
      rows.depth[other] === depth - 1 && rows.from[other] <= from && rows.from[other],
    ArrowDown: (other: number) =>
      rows.depth[other] === depth + 1 &&
      rows.from[other] >= from &&
      rows.from[other] <= until &&
      rows.until[other] - rows.from[other],
  }[key];
  let [best, most] = [-1, -Infinity];
  for (let other = 0; scoreOf && other < rows.depth.length; other++) {
    const score = scoreOf(other);
    if (score !== false && score > most) [best, most] = [other, score];
  }
  return best < 0 ? undefined : { tid, rows, row: best };
}
