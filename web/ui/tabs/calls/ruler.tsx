import type { JSX } from "preact";
import type { Axis } from "../../../core/enums.ts";
import type { Zoom } from "./geometry.ts";

const TICK_PX = 150;
const UNITS = ["ns", "µs", "ms", "s"];

/** With as many digits as tell one tick from the next. */
function labelOf(axis: Axis, tick: number, step: number, largest: number): string {
  if (axis !== "time" || tick === 0) return tick.toLocaleString("en-US");
  const unit = Math.max(0, Math.min(UNITS.length - 1, Math.floor(Math.log10(largest) / 3)));
  const digits = Math.max(0, 3 * unit - Math.floor(Math.log10(step)));
  return `${(tick / 1000 ** unit).toFixed(digits).replace(/(?<=\.(\d{3})+)(?=\d)/g, "\u2009")} ${UNITS[unit]}`;
}

export function Ruler({
  axis,
  zoom: { from, until },
  width,
}: {
  axis: Axis;
  zoom: Zoom;
  width: number;
}): JSX.Element {
  const rough = Math.max(1, ((until - from) * TICK_PX) / Math.max(width, TICK_PX));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= 0.75 * rough) ?? 10);
  const first = Math.ceil(from / step);
  const ticks = Array.from(
    { length: Math.ceil(until / step) - first },
    (_, n) => (first + n) * step + 0,
  ).filter((tick) => ((until - tick) / (until - from)) * width > TICK_PX / 2);
  return (
    <div class="ruler chart-ruler" style={{ width: `${width}px` }}>
      {ticks.map((tick) => (
        <span key={tick} class="tick" style={{ left: `${(100 * (tick - from)) / (until - from)}%` }}>
          {labelOf(axis, tick, step, Math.max(Math.abs(from), until))}
        </span>
      ))}
    </div>
  );
}
