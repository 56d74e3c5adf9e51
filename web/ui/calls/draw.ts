import type { CallRef } from "../../engine/calls/call.ts";
import type { Chart } from "../../engine/calls/chart.ts";
import { CallFlag, type CallRows } from "../../engine/calls/rows.ts";
import { getOrAdd } from "../../engine/collections.ts";
import { FIRST_PAUSE, isPause, type Pause, PAUSES } from "../../engine/enums.ts";
import { drawLabel, frameColor } from "../flame/draw.ts";
import { colorOf } from "../state/theme.ts";
import { type Hit, LEAST_PX, ROW_PX, TITLE_PX, type Track, type Zoom } from "./geometry.ts";

export interface Scene {
  chart: Chart;
  tracks: Track[];
  zoom: Zoom;
  selected?: CallRef;
  pointed?: Hit;
  matches?: (name: string) => boolean;
  width: number;
  height: number;
  scrollTop: number;
  dark: boolean;
}

/** The variables of calls.css. */
export const PAUSE_COLORS: Partial<Record<Pause, string>> = {
  "system call": "--system-call",
  interrupt: "--interrupt",
  fault: "--interrupt",
  gap: "--gap",
  "missing code": "--gap",
};
const [PADDING_PX, STRIPE_PX] = [4, 6];

function stripes(context: CanvasRenderingContext2D, color: string): CanvasPattern | string {
  const tile = new OffscreenCanvas(STRIPE_PX, STRIPE_PX).getContext("2d");
  if (!tile) return color;
  tile.fillStyle = tile.strokeStyle = color;
  tile.globalAlpha = 0.45;
  tile.fillRect(0, 0, STRIPE_PX, STRIPE_PX);
  tile.globalAlpha = 1;
  tile.stroke(new Path2D(`M0 ${STRIPE_PX}L${STRIPE_PX} 0`));
  return context.createPattern(tile.canvas, "repeat") ?? color;
}

export function drawChart(context: CanvasRenderingContext2D, scene: Scene): void {
  const { chart, zoom, selected, pointed, matches, width } = scene;
  const scale = width / (zoom.until - zoom.from);
  const [text, faded, match, matchText] = ["--text", "--faded", "--match", "--match-text"].map(colorOf);
  const fills = new Map<number, CanvasPattern | string>();
  const outlines: [x: number, y: number, size: number][] = [];
  context.textBaseline = "middle";
  context.strokeStyle = text;

  const fillOf = (id: number, flags: number): CanvasPattern | string =>
    getOrAdd(fills, id, () => {
      const { name = "", image = 0 } = chart.names.get(id) ?? {};
      if (matches?.(name)) return match;
      if (matches) return faded;
      if (isPause(id))
        return stripes(context, colorOf(PAUSE_COLORS[PAUSES[id - FIRST_PAUSE]] ?? "--off-cpu"));
      return flags & CallFlag.MISSING
        ? stripes(context, colorOf("--gap"))
        : frameColor(image, name, scene.dark);
    });

  function drawCall(tid: number, rows: CallRows, row: number, y: number): void {
    const [id, flags] = [rows.function[row], rows.flags[row]];
    const x = Math.max(-2, (rows.from[row] - zoom.from) * scale);
    const size = Math.max(LEAST_PX, Math.min(width + 2, (rows.until[row] - zoom.from) * scale) - x);
    const isOne = rows.count[row] === 1;
    const fill = (context.fillStyle = fillOf(id, flags));
    context.fillRect(x, y, isOne && size > 4 ? size - 1 : size, ROW_PX - 1);
    const isSelected =
      selected?.tid === tid && selected.position === rows.position[row] && selected.depth === rows.depth[row];
    if (
      (isSelected && rows.endPosition[row] > rows.position[row]) ||
      (pointed?.rows === rows && pointed.row === row)
    )
      outlines.push([x, y, size]);
    const isInferred = !(flags & CallFlag.START_SEEN);
    if (isInferred && size > 4) {
      context.setLineDash([3, 3]);
      context.strokeRect(x + 0.5, y + 0.5, size - 2, ROW_PX - 2);
    }
    if (!isOne || size < 6 * PADDING_PX) return;
    context.font = `${isInferred ? "italic " : ""}11.5px Inter, system-ui, sans-serif`;
    context.fillStyle = fill === match ? matchText : text;
    const left = Math.max(0, x);
    drawLabel(
      context,
      chart.names.get(id)?.name ?? "",
      left + PADDING_PX,
      y + ROW_PX / 2,
      x + size - left - 2 * PADDING_PX,
    );
  }

  for (const { thread, top, isFolded } of scene.tracks) {
    const rows = isFolded ? undefined : chart.threads.get(thread.tid);
    for (let row = 0; rows && row < rows.depth.length; row++) {
      const y = top + TITLE_PX + rows.depth[row] * ROW_PX - scene.scrollTop;
      if (y > -ROW_PX && y < scene.height && rows.until[row] >= zoom.from && rows.from[row] <= zoom.until)
        drawCall(thread.tid, rows, row, y);
    }
  }
  context.setLineDash([]);
  context.lineWidth = 2;
  for (const [x, y, size] of outlines) context.strokeRect(x, y, Math.max(1, size - 1), ROW_PX - 1);
}
