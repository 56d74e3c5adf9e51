import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { prepareCanvas, useSize } from "../size.ts";
import { themeColor, isDark } from "../../state/theme.ts";
import { drawFlame, FRAME_PX, type FlameScene } from "./draw.ts";
import { childrenOf, type FlameLayout, nodeAt } from "./layout.ts";

interface Props {
  layout: FlameLayout;
  focus: number;
  cursor?: number;
  matched?: readonly boolean[];
  fills?: FlameScene["fills"];
  onCursor: (node: number | undefined) => void;
  onFocus: (node: number) => void;
}

function neighbour(layout: FlameLayout, node: number, key: string): number | undefined {
  const { parent, total } = layout.tree;
  if (key === "ArrowUp") return parent[node];
  if (key === "ArrowDown") return childrenOf(layout, node).sort((a, b) => total[b] - total[a])[0] ?? node;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step) return undefined;
  const siblings = childrenOf(layout, parent[node]);
  return node === 0 ? 0 : (siblings[siblings.indexOf(node) + step] ?? node);
}

/** The canvas is only as large as what is in view, because a stack can be a thousand frames deep. */
export function FlameGraph({ layout, focus, cursor, matched, fills, onCursor, onFocus }: Props): JSX.Element {
  const [scroller, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLCanvasElement>(null)];
  const { width, height } = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const dark = isDark.value;
  useLayoutEffect(() => {
    const context = prepareCanvas(canvas.current, width, height);
    const colors = {
      text: themeColor("--text"),
      faded: themeColor("--faded"),
      match: themeColor("--match"),
      matchText: themeColor("--match-text"),
      cursor: themeColor("--text"),
    };
    if (context)
      drawFlame(context, { layout, focus, cursor, matched, fills, width, height, scrollTop, dark, colors });
  }, [canvas, layout, focus, cursor, matched, fills, width, height, scrollTop, dark]);

  const nodeUnder = ({ offsetX, offsetY }: MouseEvent): number | undefined =>
    nodeAt(
      layout,
      focus,
      Math.floor((offsetY + scrollTop) / FRAME_PX),
      layout.left[focus] + (offsetX / width) * layout.tree.total[focus],
    );

  function onKeyDown(event: KeyboardEvent): void {
    const at = cursor ?? focus;
    const next = event.altKey ? undefined : neighbour(layout, at, event.key);
    if (event.key === "Enter" || event.key === "Escape") onFocus(event.key === "Enter" ? at : 0);
    if (next === undefined) return;
    event.preventDefault();
    onCursor(next);
    const isInView =
      (next >= focus && next < layout.end[focus]) || (next < focus && layout.end[next] > focus);
    if (!isInView) onFocus(next);
    const top = layout.depth[next] * FRAME_PX;
    scroller.current?.scrollTo({ top: Math.max(top + FRAME_PX - height, Math.min(scrollTop, top)) });
  }

  return (
    <div
      ref={scroller}
      class="flame"
      tabIndex={0}
      role="application"
      aria-label="Call stacks"
      aria-description="The arrow keys move between frames. Enter zooms to a frame, and Escape zooms out."
      onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: `${Math.max(height, layout.rows * FRAME_PX)}px` }}>
        <canvas
          ref={canvas}
          style={{ cursor: cursor === undefined ? "default" : "pointer" }}
          onMouseMove={(event) => onCursor(nodeUnder(event))}
          onMouseLeave={() => onCursor(undefined)}
          onClick={(event) => onFocus(nodeUnder(event) ?? focus)}
        />
      </div>
    </div>
  );
}
