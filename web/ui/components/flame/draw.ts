import { type FlameLayout, frameName } from "./layout.ts";

export const FRAME_PX = 22;

export interface FlameScene {
  layout: FlameLayout;
  focus: number;
  /** The node that the pointer or the keyboard is on. */
  cursor?: number;
  /** By function, during a search. */
  matched?: readonly boolean[];
  /** By node, in place of the colours of the binaries. */
  fills?: readonly (string | undefined)[];
  width: number;
  height: number;
  scrollTop: number;
  dark: boolean;
  colors: Record<"text" | "faded" | "match" | "matchText" | "cursor", string>;
}

/** By image. The first three are for code that lies in no mapping. */
const HUES = [340, 28, 310, 208, 150, 42, 268, 186, 88, 8, 236];
const MIN_PX = 0.4;
const LABEL_PADDING = 5;

/** A binary has a hue, and its functions differ a little from each other. */
export function frameColor(image: number, name: string, dark: boolean): string {
  let hash = 7;
  for (const char of name) hash = (hash * 31 + char.charCodeAt(0)) >>> 0;
  const [hue, shade] = [HUES[image % HUES.length] + (hash % 45) - 22, (hash >>> 5) % 9];
  return dark ? `hsl(${hue} 46% ${29 + shade}%)` : `hsl(${hue} 68% ${76 + shade}%)`;
}

export function drawLabel(
  context: CanvasRenderingContext2D,
  name: string,
  x: number,
  y: number,
  room: number,
): void {
  const width = context.measureText(name).width;
  const fits = Math.floor((name.length * room) / width) - 2;
  if (width <= room || fits >= 2)
    context.fillText(width <= room ? name : `${name.slice(0, fits)}…`, x, y, room);
}

export function drawFlame(context: CanvasRenderingContext2D, scene: FlameScene): void {
  const { layout, focus, matched, width, colors } = scene;
  const { tree, depth, left, end } = layout;
  context.textBaseline = "middle";

  function frame(node: number, x: number, size: number, isAncestor: boolean): void {
    const y = depth[node] * FRAME_PX - scene.scrollTop;
    if (y < -FRAME_PX || y > scene.height) return;
    const name = frameName(tree, node);
    const isMatch = node > 0 && matched?.[tree.function[node]];
    const isFaded = node === 0 || tree.functions[tree.function[node]].isPause || isAncestor || matched;
    const box = [x, y, size > 3 ? size - 1 : size, FRAME_PX - 1] as const;
    const fill = scene.fills
      ? scene.fills[node]
      : !isFaded && frameColor(tree.functions[tree.function[node]].image, name, scene.dark);
    context.fillStyle = isMatch ? colors.match : fill || colors.faded;
    context.fillRect(...box);
    if (node === scene.cursor || tree.inferred[node]) {
      context.strokeStyle = colors.cursor;
      context.lineWidth = node === scene.cursor ? 2 : 1;
      context.setLineDash(node === scene.cursor ? [] : [3, 3]);
      context.strokeRect(box[0] + 0.5, box[1] + 0.5, box[2] - 1, box[3] - 1);
    }
    if (size < 5 * LABEL_PADDING) return;
    context.font = `${tree.inferred[node] ? "italic " : ""}12px Inter, system-ui, sans-serif`;
    context.fillStyle = isMatch ? colors.matchText : colors.text;
    drawLabel(context, name, x + LABEL_PADDING, y + FRAME_PX / 2, size - 2 * LABEL_PADDING);
  }

  for (let node = focus; node !== 0;) frame((node = tree.parent[node]), 0, width, true);
  const scale = width / tree.total[focus];
  for (let node = focus; node < end[focus];) {
    const size = tree.total[node] * scale;
    if (size >= MIN_PX) frame(node, (left[node] - left[focus]) * scale, size, false);
    node = size >= MIN_PX ? node + 1 : end[node];
  }
}
