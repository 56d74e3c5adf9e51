// The timeline above the tabs, which shows when each CPU or thread was busy, in one lane each. Clicking a
// lane's label filters by its CPU or thread, and dragging over the plot selects a range. Only the lanes in
// view or nearby are drawn. A lane is a bar chart over equal bins of the perf.data's length, and a bin's
// weight is the amount that ran in it, in instructions or samples. `summary` has the total count of each CPU
// and thread.

import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { sum } from "../../../base/collections.ts";
import { formatDuration, plural } from "../../../base/format.ts";
import type { Summary, Timeline } from "../../../engine/index.ts";
import { OFF_CPU, WALL_CLOCK } from "../../../perf/event-kinds.ts";
import { ButtonGroup } from "../../components/choices.tsx";
import { useSize } from "../../components/canvas.ts";
import { TextWithCode } from "../../components/text.tsx";
import { axisTicks, formatPosition, timelineExtent } from "../../components/timeline-axis.ts";
import { filter, navigate, view, viewWith, viewWithFilter } from "../../state/view.ts";
import { fullHeightWeight, type LaneKind, listLanes, sumLaneWeights, type TimelineLane } from "./lanes.ts";
import { LANE_PX, SELECTION_HELP, TimelinePlot } from "./plot.tsx";

/**
 * The number of lanes that are drawn. Fewer than half of them are in view, so the drawn range need only move
 * in steps of half this number as the user scrolls.
 */
const DRAWN_LANES = 20;
const SCROLL_STEP_LANES = DRAWN_LANES / 2;

const LANE_KINDS: [LaneKind, title: string][] = [
  ["cpus", "CPUs"],
  ["threads", "Threads"],
];

const MIN_TICK_DISTANCE_PX = 110;
/** The right end of the ruler has no ticks, to leave room for the name of the axis. */
const AXIS_NAME_PX = 2.2 * MIN_TICK_DISTANCE_PX;

/** A coarse timeline has only the times at which perf saved the AUX buffers. */
function axisName({ axis, isCoarse }: Timeline): string {
  return {
    time: isCoarse ? "Time, by buffer" : "Time",
    instructions: "Instructions",
    buffers: "Order of buffers",
  }[axis];
}

function Ruler({ timeline }: { timeline: Timeline }): JSX.Element {
  const ruler = useRef<HTMLDivElement>(null);
  const { width } = useSize(ruler);
  const extent = timelineExtent(timeline);
  const allTicks = axisTicks(timeline, Math.max(1, width / MIN_TICK_DISTANCE_PX));
  const ticks = allTicks.filter((tick) => (1 - tick / extent) * width > AXIS_NAME_PX);
  return (
    <div ref={ruler} class="ruler" title={SELECTION_HELP}>
      {ticks.map((tick) => (
        <span key={tick} class="tick" style={{ left: `${(100 * tick) / extent}%` }}>
          {formatPosition(timeline, tick)}
        </span>
      ))}
      <span class="axis-name">{axisName(timeline)} · drag to select</span>
    </div>
  );
}

/** Each label is a button that adds its CPU or thread to the filter, or takes it out. */
function LaneLabels({ kind, lanes }: { kind: LaneKind; lanes: TimelineLane[] }): JSX.Element {
  const filterField = kind === "cpus" ? "cpus" : "tids";
  const chosenIds = filter.value?.[filterField] ?? [];

  function toggle(id: number): void {
    const ids = chosenIds.includes(id) ? chosenIds.filter((other) => other !== id) : [...chosenIds, id];
    navigate(viewWithFilter({ [filterField]: ids }));
  }

  return (
    <div class="lane-labels">
      {lanes.map(({ id, label }) => (
        <button
          key={id}
          aria-pressed={chosenIds.includes(id)}
          title={`Filter by ${label}`}
          onClick={() => toggle(id)}
        >
          {label}
        </button>
      ))}
    </div>
  );
}

function WaitLegend({ showsRunning }: { showsRunning: boolean }): JSX.Element {
  return (
    <p class="legend muted">
      {showsRunning && (
        <span>
          <i class="time-on-cpu" /> On
        </span>
      )}
      <span>
        <i class="time-off-cpu" /> Off the CPU
      </span>
    </p>
  );
}

/** A smaller part of the time may be missing from the timeline through rounding alone. */
const MIN_UNTIMED_SHARE = 0.001;

/** `perf record --off-cpu` adds up the short waits of each stack, and does not say when they happened. */
export function UntimedWaitsNote({ summary }: { summary: Summary }): JSX.Element | null {
  const { event, period = 0, timeline } = summary;
  const hasWaits = event === OFF_CPU || event === WALL_CLOCK;
  const untimed = useMemo(() => (hasWaits && timeline ? period - sum(timeline.weight) : 0), [summary]);
  if (untimed <= MIN_UNTIMED_SHARE * period) return null;
  const subject = timeline?.binCount
    ? `The timeline lacks ${formatDuration(untimed)} of waits`
    : "There is no timeline";
  const text = `${subject}, because perf added up the short waits without their times. Record with a lower \`--off-cpu-thresh\` to keep more of them apart.`;
  return (
    <p class="note muted untimed">
      <TextWithCode text={text} />
    </p>
  );
}

export function TimelineView({ summary, timeline }: { summary: Summary; timeline: Timeline }): JSX.Element {
  // The CPU is negative if the file does not say which CPU ran the code. The lanes are then threads by
  // default.
  const chosenKind = view.value.lanes ?? (timeline.cpu[0] < 0 ? "threads" : "cpus");
  // A thread that waits is on no CPU, so waits are only shown by thread.
  const showsWaits = summary.event === OFF_CPU || summary.event === WALL_CLOCK;
  const kind = showsWaits ? "threads" : chosenKind;
  const { lanes, hiddenCount } = useMemo(() => listLanes(summary, kind), [summary, kind]);
  const [scrolledLanes, setScrolledLanes] = useState(0);
  const firstLane = Math.max(0, Math.min(scrolledLanes, lanes.length - DRAWN_LANES));

  // The weights depend on these fields of the filter only, so selecting a range does not add them up again.
  const viewFilter = filter.value;
  const laneFilterKey = [viewFilter?.cpus, viewFilter?.pids, viewFilter?.tids, viewFilter?.comms].join(" ");
  const weights = useMemo(
    () =>
      sumLaneWeights(summary, timeline, kind, lanes.slice(firstLane, firstLane + DRAWN_LANES), viewFilter),
    [summary, timeline, kind, lanes, firstLane, laneFilterKey],
  );

  // All lanes have one scale, wherever they are scrolled to. If there are many lanes, the scale comes from an
  // evenly spaced sample of them.
  const fullWeight = useMemo(() => {
    // A full bar then means that the thread waited, or ran, for the whole of its bin.
    if (showsWaits) return timeline.binWidth;
    // `weights` then has all lanes, and the scale uses only their unfiltered weights. So `weights` need not
    // be among the dependencies.
    if (lanes.length <= DRAWN_LANES) return fullHeightWeight(weights);
    const stride = Math.ceil(lanes.length / DRAWN_LANES);
    const sampledLanes = lanes.filter((_, index) => index % stride === 0);
    return fullHeightWeight(sumLaneWeights(summary, timeline, kind, sampledLanes));
  }, [summary, timeline, kind, lanes]);

  function onScroll({ currentTarget }: JSX.TargetedEvent<HTMLElement>): void {
    const steps = Math.floor(currentTarget.scrollTop / LANE_PX / SCROLL_STEP_LANES);
    setScrolledLanes(steps * SCROLL_STEP_LANES);
  }

  return (
    <section class="timeline" aria-label="Activity">
      <div class="timeline-head">
        {showsWaits ? (
          <WaitLegend showsRunning={summary.event === WALL_CLOCK} />
        ) : (
          <ButtonGroup
            label="Rows of the timeline"
            choices={LANE_KINDS}
            chosen={kind}
            onChoose={(choice) => navigate(viewWith({ lanes: choice }))}
          />
        )}
        <Ruler timeline={timeline} />
      </div>
      <div class="timeline-body" onScroll={onScroll}>
        <LaneLabels kind={kind} lanes={lanes} />
        <TimelinePlot timeline={timeline} weights={weights} firstLane={firstLane} fullWeight={fullWeight} />
        {hiddenCount > 0 && <p class="muted small">{plural(hiddenCount, "quieter row")} not shown</p>}
      </div>
    </section>
  );
}
