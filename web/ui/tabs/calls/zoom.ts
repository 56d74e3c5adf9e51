import { useEffect, useRef, useState } from "preact/hooks";
import type { ChartPlan } from "../../../analyses/calls/chart.ts";
import { viewWith, filter, navigate, view } from "../../state/view.ts";
import { within, type Zoom } from "./geometry.ts";

/** Browsers limit how often the URL may change, so it follows when a gesture rests. */
const REST_MS = 150;

function selectionOf({ axis, origin }: ChartPlan): Zoom | undefined {
  const times = axis === "time" ? filter.value?.times : undefined;
  return times?.length
    ? { from: Number(times[0].from - origin), until: Number(times[times.length - 1].until - origin) }
    : undefined;
}

/** Without a zoom of its own, the chart shows the selected time. */
export function useZoom(plan: ChartPlan, extent: Zoom): [Zoom, (change: (zoom: Zoom) => Zoom) => void] {
  const [moving, setMoving] = useState<Zoom>();
  const zoom = within(extent, moving ?? view.value.zoom ?? selectionOf(plan) ?? extent);
  const latest = useRef(zoom);
  latest.current = zoom;
  useEffect(() => {
    if (!moving) return undefined;
    const timer = setTimeout(() => {
      navigate(viewWith({ zoom: moving }), { replace: view.peek().zoom !== undefined });
      setMoving(undefined);
    }, REST_MS);
    return () => clearTimeout(timer);
  }, [moving]);
  return [zoom, (change) => setMoving((latest.current = within(extent, change(latest.current))))];
}
