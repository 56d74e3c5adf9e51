// Stores the visible range of the horizontal axis of the Calls tab's chart. During a gesture the range is
// local state. The range is written to the URL after a moment without input, because browsers limit how often
// the URL may change. The axis counts nanoseconds, cycles or instructions, as the chart's `plan` says.

import { useEffect, useRef, useState } from "preact/hooks";
import type { ChartPlan } from "../../../analyses/calls/chart.ts";
import { viewWith, filter, navigate, view } from "../../state/view.ts";
import { clampZoom, type AxisRange } from "./geometry.ts";

const URL_DEBOUNCE_MS = 150;

/**
 * Returns the range from the first to the last interval of time that the user has selected, or undefined if
 * there is none or the axis is not time. The filter has times on perf's clock, and the axis counts from
 * `origin` on that clock.
 */
function filteredRange({ axis, origin }: ChartPlan): AxisRange | undefined {
  const times = axis === "time" ? filter.value?.times : undefined;
  if (!times?.length) return undefined;
  return { from: Number(times[0].from - origin), until: Number(times[times.length - 1].until - origin) };
}

/**
 * Returns the range and a function to change it. Without a range in the URL, the chart shows the selected
 * time, or else `extent`, which runs from the earliest thread's start to the latest thread's end.
 */
export function useZoom(
  plan: ChartPlan,
  extent: AxisRange,
): [AxisRange, (change: (zoom: AxisRange) => AxisRange) => void] {
  const [gestureZoom, setGestureZoom] = useState<AxisRange>();
  const zoom = clampZoom(extent, gestureZoom ?? view.value.zoom ?? filteredRange(plan) ?? extent);
  // Several events can arrive between two renders, and each must build on the one before.
  const latestZoom = useRef(zoom);
  latestZoom.current = zoom;

  useEffect(() => {
    if (!gestureZoom) return undefined;
    const timer = setTimeout(() => {
      // Only the first zoom adds an entry to the browser's history.
      navigate(viewWith({ zoom: gestureZoom }), { replace: view.peek().zoom !== undefined });
      setGestureZoom(undefined);
    }, URL_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [gestureZoom]);

  function changeZoom(change: (zoom: AxisRange) => AxisRange): void {
    latestZoom.current = clampZoom(extent, change(latestZoom.current));
    setGestureZoom(latestZoom.current);
  }
  return [zoom, changeZoom];
}
