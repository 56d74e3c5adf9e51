import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { ChartPlan } from "../../../analyses/calls/chart.ts";
import { formatLength } from "../../../analyses/calls/format.ts";
import type { CallRef } from "../../../analyses/common/call.ts";
import { formatCount, plural } from "../../../base/format.ts";
import { type Axis, isPause, MAX_DEPTH } from "../../../core/enums.ts";
import type { Summary } from "../../../engine/index.ts";
import { Link } from "../../components/links.tsx";
import { Pending } from "../../components/pending.tsx";
import { searchMatcher } from "../../components/search.ts";
import { Empty } from "../../components/text.tsx";
import { SearchBox } from "../../components/toolbar.tsx";
import type { ProgressiveResult } from "../../state/capture.ts";
import { useQuery } from "../../state/query.ts";
import { filter, navigate, view, viewWith } from "../../state/view.ts";
import { FlameChart } from "./chart.tsx";
import { PAUSE_COLORS } from "./draw.ts";
import { EveryCall } from "./every-call.tsx";
import { extentOf, type Hit, tracksOf, type Zoom } from "./geometry.ts";
import { SlowCallExplanation } from "./why.tsx";
import { useZoom } from "./zoom.ts";

const AXIS_TITLES: Record<Axis, string> = { time: "Time", cycles: "Cycles", instructions: "Instructions" };
const AXIS_NOTES: Record<Axis, string> = {
  time: "The axis is time, interpolated (~) between timestamps.",
  cycles: "The axis is each thread's own cycles, interpolated (~) between counts.",
  instructions: "The axis is each thread's own instructions.",
};
const LEGEND = {
  "Off CPU": "--off-cpu",
  "System call": PAUSE_COLORS["system call"],
  "Interrupt or fault": PAUSE_COLORS.interrupt,
  Gap: PAUSE_COLORS.gap,
};
const MAX_SUGGESTIONS = 3;
const NO_CALL: CallRef = { tid: 0, position: 0, depth: 0 };

function Details({ extent }: { extent: Zoom }): JSX.Element {
  const { call, axis } = view.value;
  const explanation = useQuery("explain", { call: call ?? NO_CALL, axis }, !!call);
  const picked = call && explanation?.call;
  const subject = picked ? { name: picked.function, binary: picked.binary } : view.value.subject;
  const spread = useQuery("durationHistogram", { name: "", ...subject, axis }, !!subject);
  return (
    <div class="call-details">
      {subject && spread ? <EveryCall spread={spread} extent={extent} selected={call} /> : <Pending />}
      {picked ? (
        <SlowCallExplanation explanation={explanation} />
      ) : call ? (
        <Pending />
      ) : (
        <Empty title="Why was it slow?">Pick a call in the list, the scatter or the chart.</Empty>
      )}
      <button
        class="quiet close"
        aria-label="Close the details"
        onClick={() => navigate(viewWith({ call: undefined, subject: undefined }))}
      >
        ×
      </button>
    </div>
  );
}

function Matches({
  summary,
  matches,
}: {
  summary: Summary;
  matches: (name: string) => boolean;
}): JSX.Element {
  const found = summary.functions
    .filter(({ name, total }) => total && matches(name))
    .sort((a, b) => (b.total ?? 0) - (a.total ?? 0));
  return (
    <>
      {found.length ? "Every call of " : "No function matches"}
      {found.slice(0, MAX_SUGGESTIONS).map(({ id, name, binary }, n) => (
        <span key={id}>
          {n > 0 && ", "}
          <Link to={viewWith({ subject: { name, binary }, call: undefined })}>{name}</Link>
        </span>
      ))}
      {found.length > MAX_SUGGESTIONS && ` and ${formatCount(found.length - MAX_SUGGESTIONS)} more`}
    </>
  );
}

function Legend({ plan }: { plan: ChartPlan }): JSX.Element {
  const undated = plan.threads.filter(({ isDated }) => !isDated).length;
  return (
    <p class="legend muted">
      {Object.entries(LEGEND).map(([title, color]) => (
        <span key={title}>
          <i class="striped" style={{ color: `var(${color})` }} /> {title}
        </span>
      ))}
      <span>
        <i class="inferred" /> Inferred
      </span>
      {plan.capped && <span>Stacks deeper than {formatCount(MAX_DEPTH)} frames are cut off.</span>}
      {undated > 0 && <span>No timestamps for {plural(undated, "thread")}: see them by instructions.</span>}
      <span class="grow hint">{AXIS_NOTES[plan.axis]}</span>
    </p>
  );
}

function Calls({ plan, summary }: { plan: ChartPlan; summary: Summary }): JSX.Element {
  const { search, call, subject } = view.value;
  const [folded, setFolded] = useState<ReadonlySet<number>>(new Set());
  const tracks = useMemo(() => tracksOf(plan, folded), [plan, folded]);
  const extent = useMemo(() => (tracks.length ? extentOf(tracks) : { from: 0, until: 1 }), [tracks]);
  const [zoom, changeZoom] = useZoom(plan, extent);
  const matches = useMemo(() => searchMatcher(search), [search]);

  function onPick({ tid, rows, row }: Hit): void {
    if (isPause(rows.function[row]) || rows.endPosition[row] === rows.position[row]) return;
    navigate(
      viewWith({ call: { tid, position: rows.position[row], depth: rows.depth[row] }, subject: undefined }),
    );
  }
  return (
    <>
      <div class="toolbar">
        <SearchBox label="Search calls" />
        {plan.axes.length > 1 && (
          <div class="segmented" role="group" aria-label="Axis">
            {plan.axes.map((axis) => (
              <button
                key={axis}
                aria-pressed={axis === plan.axis}
                onClick={() =>
                  navigate(viewWith({ axis: axis === plan.axes[0] ? undefined : axis, zoom: undefined }))
                }
              >
                {AXIS_TITLES[axis]}
              </button>
            ))}
          </div>
        )}
        <span class="muted grow one-line" role="status">
          {matches ? (
            <Matches summary={summary} matches={matches} />
          ) : (
            "Wheel or W and S to zoom, drag or A and D to pan, click to pick a call."
          )}
        </span>
        <span class="muted one-line">{formatLength(plan.axis, zoom.until - zoom.from)} in view</span>
        <button
          disabled={zoom.until - zoom.from >= extent.until - extent.from}
          onClick={() => navigate(viewWith({ zoom: filter.value?.times ? extent : undefined }))}
        >
          Show all
        </button>
      </div>
      <FlameChart
        plan={plan}
        tracks={tracks}
        zoom={zoom}
        selected={call}
        matches={matches}
        onZoom={changeZoom}
        onPick={onPick}
        onFold={(tid) =>
          setFolded(
            new Set(folded.has(tid) ? [...folded].filter((other) => other !== tid) : [...folded, tid]),
          )
        }
      />
      <Legend plan={plan} />
      {(call || subject) && <Details extent={extent} />}
    </>
  );
}

export function CallsTab({ result: { summary } }: { result: ProgressiveResult }): JSX.Element {
  const plan = useQuery("chartPlan", { axis: view.value.axis });
  return plan ? <Calls plan={plan} summary={summary} /> : <Pending />;
}
