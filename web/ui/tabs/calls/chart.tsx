import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Chart, ChartPlan } from "../../../analyses/calls/chart.ts";
import type { CallRef } from "../../../analyses/common/call.ts";
import { formatCount } from "../../../base/format.ts";
import { prepareCanvas, useSize } from "../../components/size.ts";
import { isDark } from "../../state/theme.ts";
import { useChart } from "./chart-data.ts";
import { drawChart } from "./draw.ts";
import {
  type Hit,
  hitAt,
  neighbourOf,
  panned,
  ROW_PX,
  TITLE_PX,
  type Track,
  type Zoom,
  zoomed,
} from "./geometry.ts";
import { Ruler } from "./ruler.tsx";
import { Tooltip } from "./tooltip.tsx";

interface Props {
  plan: ChartPlan;
  tracks: Track[];
  zoom: Zoom;
  selected?: CallRef;
  matches?: (name: string) => boolean;
  onZoom: (change: (zoom: Zoom) => Zoom) => void;
  onPick: (hit: Hit) => void;
  onFold: (tid: number) => void;
}

const HELP =
  "The wheel, W and S zoom. A drag, A and D pan. The arrow keys move between calls. A click or Enter picks a call, and a double click or F zooms to it.";
const MIN_DRAG_PX = 4;
const [WHEEL_PX, KEY_FACTOR, KEY_SHARE] = [400, 1.5, 0.2];

const zoomOf = ({ rows, row }: Hit): Zoom =>
  zoomed({ from: rows.start[row], until: rows.end[row] }, 1.2, 0.5);

function firstHit(chart: Chart, tracks: Track[], zoom: Zoom, selected?: CallRef): Hit | undefined {
  const tid = selected && chart.threads.has(selected.tid) ? selected.tid : tracks[0]?.thread.tid;
  const rows = chart.threads.get(tid);
  if (!rows) return undefined;
  const own = rows.depth.findIndex(
    (depth, row) => depth === selected?.depth && rows.position[row] === selected.position,
  );
  const row =
    own >= 0 ? own : rows.depth.findIndex((depth, each) => depth === 0 && rows.until[each] >= zoom.from);
  return row < 0 ? undefined : { tid, rows, row };
}

export function FlameChart({
  plan,
  tracks,
  zoom,
  selected,
  matches,
  onZoom,
  onPick,
  onFold,
}: Props): JSX.Element {
  const [scroller, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLCanvasElement>(null)];
  const { width, height } = useSize(scroller);
  const [scrollTop, setScrollTop] = useState(0);
  const [pointed, setPointed] = useState<Hit>();
  const pointer = useRef<{ share: number; drag?: { x: number; y: number; hasMoved: boolean } }>({
    share: 0.5,
  });
  const inView = tracks.filter(({ top, bottom }) => bottom > scrollTop && top < scrollTop + height);
  const { chart, isFinal } = useChart(
    plan,
    inView.filter(({ isFolded }) => !isFolded).map(({ thread }) => thread.tid),
    zoom,
    width,
  );
  const current = pointed && chart?.threads.get(pointed.tid) === pointed.rows ? pointed : undefined;
  const dark = isDark.value;
  useLayoutEffect(() => {
    const context = prepareCanvas(canvas.current, width, height);
    if (context && chart)
      drawChart(context, {
        chart,
        tracks: inView,
        zoom,
        selected,
        pointed: current,
        matches,
        width,
        height,
        scrollTop,
        dark,
      });
  }, [
    canvas,
    chart,
    tracks,
    zoom.from,
    zoom.until,
    selected,
    current,
    matches,
    width,
    height,
    scrollTop,
    dark,
  ]);

  const topOf = (tid: number, depth: number): number =>
    (tracks.find(({ thread }) => thread.tid === tid)?.top ?? 0) + TITLE_PX + depth * ROW_PX;
  function reveal(tid: number, depth: number, rowsBelow: number): void {
    const [element, top] = [scroller.current, topOf(tid, depth)];
    if (
      element &&
      (top - TITLE_PX < element.scrollTop ||
        top + rowsBelow * ROW_PX > element.scrollTop + element.clientHeight)
    )
      element.scrollTop = top - TITLE_PX - Math.min(depth, 2) * ROW_PX;
  }
  useEffect(
    () => selected && reveal(selected.tid, selected.depth, 3),
    [selected?.tid, selected?.depth, height],
  );

  const hitUnder = ({ offsetX, offsetY }: MouseEvent): Hit | undefined =>
    chart && hitAt(chart, tracks, zoom, width, offsetX, offsetY + scrollTop);

  function onWheel(event: WheelEvent): void {
    event.preventDefault();
    const [x, y] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? ROW_PX : 1));
    if (event.shiftKey || Math.abs(x) > Math.abs(y)) onZoom((old) => panned(old, (x || y) / width));
    else onZoom((old) => zoomed(old, Math.exp(y / WHEEL_PX), event.offsetX / width));
  }
  function onPointerMove(event: PointerEvent): void {
    const { drag } = pointer.current;
    pointer.current.share = event.offsetX / width;
    if (!drag) return setPointed(hitUnder(event));
    const [x, y] = [drag.x - event.clientX, drag.y - event.clientY];
    if (!drag.hasMoved && Math.hypot(x, y) < MIN_DRAG_PX) return;
    pointer.current.drag = { x: event.clientX, y: event.clientY, hasMoved: true };
    setPointed(undefined);
    scroller.current?.scrollBy(0, y);
    onZoom((old) => panned(old, x / width));
  }
  function onPointerDown(event: JSX.TargetedPointerEvent<HTMLCanvasElement>): void {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    pointer.current.drag = { x: event.clientX, y: event.clientY, hasMoved: false };
  }
  function onPointerUp(event: PointerEvent): void {
    const hit = pointer.current.drag?.hasMoved === false ? hitUnder(event) : undefined;
    pointer.current.drag = undefined;
    if (hit) onPick(hit);
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey || event.target !== event.currentTarget) return;
    const { share } = pointer.current;
    const hit = current ?? (chart && firstHit(chart, inView, zoom, selected));
    const change = {
      KeyW: (old: Zoom) => zoomed(old, 1 / KEY_FACTOR, share),
      KeyS: (old: Zoom) => zoomed(old, KEY_FACTOR, share),
      KeyA: (old: Zoom) => panned(old, -KEY_SHARE),
      KeyD: (old: Zoom) => panned(old, KEY_SHARE),
      KeyF: hit && (() => zoomOf(hit)),
    }[event.code];
    if (change) onZoom(change);
    else if (event.key === "Enter" && hit) onPick(hit);
    else if (event.key.startsWith("Arrow") && hit) {
      const next = (current && neighbourOf(hit, event.key)) ?? hit;
      setPointed(next);
      reveal(next.tid, next.rows.depth[next.row], 1);
    } else return;
    event.preventDefault();
  }

  return (
    <div class="chart">
      <Ruler axis={plan.axis} zoom={zoom} width={width} />
      <div
        ref={scroller}
        class="flame"
        tabIndex={0}
        role="application"
        aria-label="Flame chart"
        aria-description={HELP}
        aria-busy={!isFinal}
        onScroll={(event) => setScrollTop(event.currentTarget.scrollTop)}
        onKeyDown={onKeyDown}
      >
        <div class="tracks" style={{ height: `${Math.max(height, tracks.at(-1)?.bottom ?? 0)}px` }}>
          <canvas
            ref={canvas}
            style={{ cursor: current ? "pointer" : "grab" }}
            onWheel={onWheel}
            onPointerDown={onPointerDown}
            onPointerMove={onPointerMove}
            onPointerUp={onPointerUp}
            onPointerCancel={() => (pointer.current.drag = undefined)}
            onPointerLeave={() => {
              pointer.current.share = 0.5;
              setPointed(undefined);
            }}
            onDblClick={(event) => onZoom((old) => (hitUnder(event) ? zoomOf(hitUnder(event)!) : old))}
          />
          {inView.map(({ thread: { tid, name, instructions }, top, isFolded }) => (
            <button
              key={tid}
              class="track-title"
              style={{ top: `${top}px` }}
              aria-expanded={!isFolded}
              onClick={() => onFold(tid)}
            >
              <strong>{name || "Thread"}</strong> {tid >= 0 && `${tid} · `}
              {formatCount(instructions)} instructions
            </button>
          ))}
        </div>
      </div>
      {current && chart && (
        <Tooltip
          axis={plan.axis}
          hit={current}
          name={chart.names.get(current.rows.function[current.row])}
          left={
            Math.max(
              (current.rows.from[current.row] - zoom.from) / (zoom.until - zoom.from),
              Math.min(
                pointer.current.share,
                (current.rows.until[current.row] - zoom.from) / (zoom.until - zoom.from),
              ),
            ) * width
          }
          top={topOf(current.tid, current.rows.depth[current.row] + 2) - scrollTop}
          width={width}
        />
      )}
    </div>
  );
}
