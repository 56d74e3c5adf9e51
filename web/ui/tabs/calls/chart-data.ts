import { useEffect, useRef, useState } from "preact/hooks";
import type { Chart, ChartPlan } from "../../../analyses/calls/chart.ts";
import { stopJob } from "../../state/jobs.ts";
import { runQuery } from "../../state/query.ts";
import { panned, type Zoom } from "./geometry.ts";

const GRAIN_PX = 2;
/** Of the width, on either side, so that a short drag has something to show. */
const MARGIN = 0.25;

/** The summaries answer at once. Where they are too coarse, the pieces in view are then decoded. */
export function useChart(
  plan: ChartPlan,
  tids: number[],
  zoom: Zoom,
  width: number,
): { chart?: Chart; isFinal: boolean } {
  const [got, setGot] = useState<{ chart: Chart; plan: ChartPlan; key: string }>();
  const key = `${tids.join()} ${zoom.from} ${zoom.until} ${width}`;
  const latest = useRef(got);
  latest.current = got;
  useEffect(() => {
    if (!width) return undefined;
    const [from, until] = [panned(zoom, -MARGIN).from, panned(zoom, MARGIN).until];
    const request = {
      axis: plan.axis,
      tids,
      from,
      until,
      resolutions: ((1 + 2 * MARGIN) * width) / GRAIN_PX,
    };
    const show = (chart: Chart): void => setGot({ chart, plan, key });
    void runQuery("chart", { ...request, decodes: false }, (chart) => {
      // What was decoded for a view nearby is better to look at than the summaries.
      const old = latest.current?.plan === plan ? latest.current.chart : undefined;
      const isOldBetter =
        chart.isCoarse &&
        old &&
        !old.isCoarse &&
        old.from < zoom.until &&
        old.until > zoom.from &&
        old.until - old.from < 4 * (until - from) &&
        old.until - old.from > (until - from) / 4;
      if (!isOldBetter) show(chart);
      if (chart.isCoarse) void runQuery("chart", { ...request, decodes: true }, show);
    });
    return () => stopJob("chart");
  }, [plan, key]);
  const chart = got?.plan.axis === plan.axis ? got.chart : undefined;
  return { chart, isFinal: got?.key === key && got.plan === plan && !got.chart.isCoarse };
}
