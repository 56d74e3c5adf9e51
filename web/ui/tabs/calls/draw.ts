import type { Chart } from "../../../analyses/calls/chart.ts";
import type { CallRef } from "../../../analyses/common/call.ts";
import { getOrAdd } from "../../../base/collections.ts";
import { FIRST_PAUSE, isPause, type Pause, PAUSES } from "../../../core/enums.ts";
import { CallFlag, type CallRows } from "../../../core/stack-rows.ts";
import { drawLabel, frameColor } from "../../components/flame/draw.ts";
import { themeColor } from "../../state/theme.ts";
import { type Hit, MIN_PX, ROW_PX, TITLE_PX, type Track, type Zoom } from "./geometry.ts";
import { Strips } from "./strips.ts";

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

const patterns = new Map<string, CanvasPattern | string>();
const stripes = (context: CanvasRenderingContext2D, color: string): CanvasPattern | string =>
  getOrAdd(patterns, color, () => newStripes(context, color));

function newStripes(context: CanvasRenderingContext2D, color: string): CanvasPattern | string {
  const tile = new OffscreenCanvas(STRIPE_PX, STRIPE_PX).getContext("2d");
  if (!tile) return color;
  tile.fillStyle = tile.strokeStyle = color;
  tile.globalAlpha = 0.45;
  tile.fillRect(0, 0, STRIPE_PX, STRIPE_PX);
  tile.globalAlpha = 1;
  tile.stroke(new Path2D(`M0 ${STRIPE_PX}L${STRIPE_PX} 0`));
  return context.createPattern(tile.canvas, "repeat") ?? color;
}

interface Box {
  id: number;
  x: number;
  y: number;
  size: number;
}

/** What is in view, by how it is drawn: setting a pattern or a font costs more than using it. */
interface Layers {
  plain: Strips;
  /** By the variable of their colour. */
  striped: Map<string, Box[]>;
  dashed: Box[];
  labels: Record<"upright" | "italic", Box[]>;
  outlined: Box[];
}

/** A pixel, or the variable of a colour of stripes. */
function fillOf({ chart, matches, dark }: Scene, plain: Strips, id: number, flags: number): number | string {
  const { name = "", image = 0 } = chart.names.get(id) ?? {};
  if (matches) return plain.pixelOf(themeColor(matches(name) ? "--match" : "--faded"));
  if (isPause(id)) return PAUSE_COLORS[PAUSES[id - FIRST_PAUSE]] ?? "--off-cpu";
  return flags & CallFlag.MISSING ? "--gap" : plain.pixelOf(frameColor(image, name, dark));
}

function layersOf(scene: Scene, plain: Strips): Layers {
  const { chart, tracks, zoom, selected, pointed, width, height, scrollTop } = scene;
  const layers: Layers = {
    plain,
    striped: new Map(),
    dashed: [],
    labels: { upright: [], italic: [] },
    outlined: [],
  };
  const scale = width / (zoom.until - zoom.from);
  const fills = new Map<number, number | string>();

  function add(tid: number, rows: CallRows, row: number, y: number): void {
    const id = rows.function[row];
    const x = Math.max(-2, (rows.from[row] - zoom.from) * scale);
    const size = Math.max(MIN_PX, Math.min(width + 2, (rows.until[row] - zoom.from) * scale) - x);
    const isOne = rows.count[row] === 1;
    const isInferred = !(rows.flags[row] & CallFlag.START_SEEN);
    const filled = isOne && size > 4 ? size - 1 : size;
    const fill = getOrAdd(fills, id, () => fillOf(scene, plain, id, rows.flags[row]));
    if (typeof fill === "number") plain.fill(fill, x, y, filled);
    else getOrAdd(layers.striped, fill, () => []).push({ id, x, y, size: filled });
    if (isInferred && size > 4) layers.dashed.push({ id, x, y, size });
    if (isOne && size >= 6 * PADDING_PX)
      layers.labels[isInferred ? "italic" : "upright"].push({ id, x, y, size });
    const isSelected =
      selected?.tid === tid && selected.position === rows.position[row] && selected.depth === rows.depth[row];
    if (
      (isSelected && rows.endPosition[row] > rows.position[row]) ||
      (pointed?.rows === rows && pointed.row === row)
    )
      layers.outlined.push({ id, x, y, size });
  }

  for (const { thread, top, isFolded } of tracks) {
    const rows = isFolded ? undefined : chart.threads.get(thread.tid);
    for (let row = 0; rows && row < rows.depth.length; row++) {
      const y = top + TITLE_PX + rows.depth[row] * ROW_PX - scrollTop;
      if (y > -ROW_PX && y < height && rows.until[row] >= zoom.from && rows.from[row] <= zoom.until)
        add(thread.tid, rows, row, y);
    }
  }
  return layers;
}

export function drawChart(context: CanvasRenderingContext2D, scene: Scene): void {
  const { chart, matches } = scene;
  const { plain, striped, dashed, labels, outlined } = layersOf(scene, new Strips(context, scene.width));
  const [text, matchText] = ["--text", "--match-text"].map(themeColor);

  plain.draw(ROW_PX - 1);
  for (const [variable, boxes] of striped) {
    context.fillStyle = stripes(context, themeColor(variable));
    for (const { x, y, size } of boxes) context.fillRect(x, y, size, ROW_PX - 1);
  }

  context.strokeStyle = text;
  context.setLineDash([3, 3]);
  for (const { x, y, size } of dashed) context.strokeRect(x + 0.5, y + 0.5, size - 2, ROW_PX - 2);

  context.textBaseline = "middle";
  for (const slant of ["upright", "italic"] as const) {
    if (labels[slant].length)
      context.font = `${slant === "italic" ? "italic " : ""}11.5px Inter, system-ui, sans-serif`;
    for (const { x, y, size, id } of labels[slant]) {
      const [name, left] = [chart.names.get(id)?.name ?? "", Math.max(0, x)];
      context.fillStyle = matches?.(name) ? matchText : text;
      drawLabel(context, name, left + PADDING_PX, y + ROW_PX / 2, x + size - left - 2 * PADDING_PX);
    }
  }

  context.setLineDash([]);
  context.lineWidth = 2;
  for (const { x, y, size } of outlined) context.strokeRect(x, y, Math.max(1, size - 1), ROW_PX - 1);
}
