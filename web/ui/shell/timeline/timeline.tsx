import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { plural } from "../../../base/format.ts";
import type { Interval } from "../../../base/interval.ts";
import type { Summary, Timeline } from "../../../engine/index.ts";
import { useDeferredEffect } from "../../components/deferred.tsx";
import { prepareCanvas, useSize } from "../../components/size.ts";
import { themeColor, isDark } from "../../state/theme.ts";
import { viewWith, filter, navigate, view, viewWithFilter } from "../../state/view.ts";
import {
  timelineExtent,
  filterOfRange,
  formatPosition,
  selectedRanges,
  axisTicks,
} from "../../components/timeline-axis.ts";
import { type Activity, activityOf, drawLanes, lanesOf, peakOf } from "./lanes.ts";

/** As in workspace.css. */
const LANE_PX = 20;
/** Fewer than half of these are in view. They move on by half, as the lanes scroll. */
const DRAWN_LANES = 20;
const TICK_PX = 110;
/** A shorter drag is a click, which clears the selection. */
const MIN_DRAG_PX = 3;
const HELP =
  "Drag to select. Or press + and - to narrow and widen the selection, the arrows to move it, and Escape to clear it.";

function afterKey(
  key: string,
  { from, until }: Interval<number>,
  extent: number,
): Interval<number> | undefined {
  const length = until - from;
  const [shift, scale] =
    { ArrowLeft: [-0.5, 1], ArrowRight: [0.5, 1], "+": [0.25, 0.5], "=": [0.25, 0.5], "-": [-0.5, 2] }[key] ??
    [];
  if (shift === undefined || scale === undefined) return undefined;
  const size = Math.min(extent, Math.max(1, length * scale));
  const start = Math.max(0, Math.min(from + shift * length, extent - size));
  return { from: start, until: start + size };
}

interface PlotProps {
  timeline: Timeline;
  /** Of the lanes from `first` on. */
  activities: Activity[];
  first: number;
  peak: number;
}

function Plot({ timeline, activities, first, peak }: PlotProps): JSX.Element {
  const [area, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLCanvasElement>(null)];
  const { width } = useSize(area);
  const [drag, setDrag] = useState<[anchor: number, at: number]>();
  const [extent, dark] = [timelineExtent(timeline), isDark.value];
  useDeferredEffect(() => {
    const context = prepareCanvas(canvas.current, width, activities.length * LANE_PX);
    if (context)
      drawLanes(context, activities, peak, width, LANE_PX, {
        all: themeColor("--faded"),
        selected: themeColor("--plot"),
      });
  }, [canvas, activities, peak, width, dark]);

  const clamp = (position: number): number => Math.max(0, Math.min(position, extent));
  const positionOf = ({ clientX }: PointerEvent): number =>
    clamp(((clientX - (area.current?.getBoundingClientRect().left ?? 0)) / width) * extent);
  const select = (selection?: Interval<number>, replace = false): void =>
    navigate(viewWithFilter(filterOfRange(timeline, selection)), { replace });
  const selections = drag
    ? [{ from: Math.min(...drag), until: Math.max(...drag) }]
    : selectedRanges(timeline, filter.value).map(({ from, until }) => ({
        from: clamp(from),
        until: clamp(until),
      }));

  function onPointerDown(event: JSX.TargetedPointerEvent<HTMLDivElement>): void {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    setDrag([positionOf(event), positionOf(event)]);
  }
  function onPointerUp(event: PointerEvent): void {
    if (!drag) return;
    const [from, until] = [drag[0], positionOf(event)].sort((a, b) => a - b);
    select(((until - from) / extent) * width >= MIN_DRAG_PX ? { from, until } : undefined);
    setDrag(undefined);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const next = afterKey(event.key, selections.at(0) ?? { from: 0, until: extent }, extent);
    if (event.ctrlKey || event.metaKey || event.altKey || (!next && event.key !== "Escape")) return;
    event.preventDefault();
    select(next && next.until - next.from < extent ? next : undefined, event.repeat);
  }

  return (
    <div
      ref={area}
      class="plot"
      tabIndex={0}
      role="application"
      aria-label="Timeline"
      aria-description={HELP}
      onPointerDown={onPointerDown}
      onPointerMove={(event) => drag && setDrag([drag[0], positionOf(event)])}
      onPointerUp={onPointerUp}
      onPointerCancel={() => setDrag(undefined)}
      onKeyDown={onKeyDown}
    >
      <canvas ref={canvas} style={{ top: `${first * LANE_PX}px` }} />
      {selections.map(({ from, until }, n) => (
        <div
          key={n}
          class={selections.length === 1 ? "selection alone" : "selection"}
          style={{ left: `${(100 * from) / extent}%`, width: `${(100 * (until - from)) / extent}%` }}
        />
      ))}
    </div>
  );
}

function Ruler({ timeline }: { timeline: Timeline }): JSX.Element {
  const ruler = useRef<HTMLDivElement>(null);
  const { width } = useSize(ruler);
  const axis = {
    time: timeline.coarse ? "Time, by buffer" : "Time",
    instructions: "Instructions",
    buffers: "Order of buffers",
  }[timeline.axis];
  const ticks = axisTicks(timeline, Math.max(1, width / TICK_PX)).filter(
    (tick) => (1 - tick / timelineExtent(timeline)) * width > 2.2 * TICK_PX,
  );
  return (
    <div ref={ruler} class="ruler" title={HELP}>
      {ticks.map((tick) => (
        <span key={tick} class="tick" style={{ left: `${(100 * tick) / timelineExtent(timeline)}%` }}>
          {formatPosition(timeline, tick)}
        </span>
      ))}
      <span class="axis-name">{axis} · drag to select</span>
    </div>
  );
}

export function TimelineView({ summary, timeline }: { summary: Summary; timeline: Timeline }): JSX.Element {
  const by = view.value.lanes ?? (timeline.cpu[0] < 0 ? "threads" : "cpus");
  const within = filter.value;
  const { lanes, hidden } = useMemo(() => lanesOf(summary, by), [summary, by]);
  const [scrolled, setScrolled] = useState(0);
  const first = Math.max(0, Math.min(scrolled, lanes.length - DRAWN_LANES));
  const activities = useMemo(
    () => activityOf(summary, timeline, by, lanes.slice(first, first + DRAWN_LANES), within),
    [summary, timeline, by, lanes, first, [within?.cpus, within?.pids, within?.tids].join(" ")],
  );
  // One scale for all lanes, wherever they are scrolled to.
  const peak = useMemo(() => {
    const stride = Math.ceil(lanes.length / DRAWN_LANES);
    const spread = lanes.filter((_, n) => n % stride === 0);
    return peakOf(stride > 1 ? activityOf(summary, timeline, by, spread) : activities);
  }, [summary, timeline, by, lanes]);
  const onScroll = ({ currentTarget }: JSX.TargetedEvent<HTMLElement>): void =>
    setScrolled((DRAWN_LANES / 2) * Math.floor(currentTarget.scrollTop / LANE_PX / (DRAWN_LANES / 2)));
  const key = by === "cpus" ? "cpus" : "tids";
  const chosen = within?.[key] ?? [];
  const toggle = (id: number): void =>
    navigate(
      viewWithFilter({
        [key]: chosen.includes(id) ? chosen.filter((other) => other !== id) : [...chosen, id],
      }),
    );
  return (
    <section class="timeline" aria-label="Activity">
      <div class="timeline-head">
        <div class="segmented" role="group" aria-label="Rows of the timeline">
          <button aria-pressed={by === "cpus"} onClick={() => navigate(viewWith({ lanes: "cpus" }))}>
            CPUs
          </button>
          <button aria-pressed={by === "threads"} onClick={() => navigate(viewWith({ lanes: "threads" }))}>
            Threads
          </button>
        </div>
        <Ruler timeline={timeline} />
      </div>
      <div class="timeline-body" onScroll={onScroll}>
        <div class="lane-labels">
          {lanes.map(({ id, label }) => (
            <button
              key={id}
              aria-pressed={chosen.includes(id)}
              title={`Filter by ${label}`}
              onClick={() => toggle(id)}
            >
              {label}
            </button>
          ))}
        </div>
        <Plot timeline={timeline} activities={activities} first={first} peak={peak} />
        {hidden > 0 && <p class="muted small">{plural(hidden, "quieter row")} not shown</p>}
      </div>
    </section>
  );
}
