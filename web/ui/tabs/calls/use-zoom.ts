// Keeps the range of the axis that the Calls tab's chart shows. During a gesture the range is local state. It
// is written to the URL when the gesture rests, because browsers limit how often the URL may change.

import { useEffect, useRef, useState } from "preact/hooks";
import type { ChartPlan } from "../../../analyses/calls/chart.ts";
import { viewWith, filter, navigate, view } from "../../state/view.ts";
import { clampZoom, type Zoom } from "./geometry.ts";

const GESTURE_REST_MS = 150;

/**
 * Returns the time that the page's filter selects, on the chart's axis. The filter has times on perf's clock,
 * and the axis counts from `origin` on that clock.
 */
function filteredRange({ axis, origin }: ChartPlan): Zoom | undefined {
  const times = axis === "time" ? filter.value?.times : undefined;
  if (!times?.length) return undefined;
  return { from: Number(times[0].from - origin), until: Number(times[times.length - 1].until - origin) };
}

/**
 * Returns the range and a function to change it. If the URL has no range, it is the time that the filter
 * selects, or else `extent`, the range that all threads cover.
 */
export function useZoom(plan: ChartPlan, extent: Zoom): [Zoom, (change: (zoom: Zoom) => Zoom) => void] {
  const [gestureZoom, setGestureZoom] = useState<Zoom>();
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
    }, GESTURE_REST_MS);
    return () => clearTimeout(timer);
  }, [gestureZoom]);

  function changeZoom(change: (zoom: Zoom) => Zoom): void {
    latestZoom.current = clampZoom(extent, change(latestZoom.current));
    setGestureZoom(latestZoom.current);
  }
  return [zoom, changeZoom];
}
