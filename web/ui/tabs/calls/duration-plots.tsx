import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { isSameCall } from "../../../analyses/calls/call.ts";
import type { DurationHistogram } from "../../../analyses/calls/duration-histogram.ts";
import type { Call, CallRef } from "../../../analyses/common/call.ts";
import { formatDuration, formatRounded, plural } from "../../../base/format.ts";
import { viewOfCall } from "../../components/links.tsx";
import { prepareCanvas, useSize } from "../../components/size.ts";
import { isDark, themeColor } from "../../state/theme.ts";
import { navigate } from "../../state/view.ts";
import type { Zoom } from "./geometry.ts";

/** As in calls.css. */
const [HEIGHT_PX, MARGIN_PX] = [104, 6];
const BARS = 23;
const REACH_PX = 10;

/** A scatter over the axis and, beside it, a histogram. They share one logarithmic scale of length. */
export function DurationPlots({
  spread,
  extent,
  selected,
}: {
  spread: DurationHistogram;
  extent: Zoom;
  selected?: CallRef;
}): JSX.Element {
  const [area, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLCanvasElement>(null)];
  const { width } = useSize(area);
  const calls = useMemo(
    () => [...spread.sample, ...spread.slowest.filter(({ unseen }) => !unseen)],
    [spread],
  );
  const least = Math.max(1, Math.min(...spread.histogram.keys()));
  const most = Math.max(spread.max, 1.5 * least);
  const shareOf = (length: number): number =>
    Math.log(Math.max(length, least) / least) / Math.log(most / least);
  const pointOf = ({ from, length }: Call): [number, number] => [
    MARGIN_PX + ((width - 2 * MARGIN_PX) * (from - extent.from)) / (extent.until - extent.from),
    HEIGHT_PX - MARGIN_PX - (HEIGHT_PX - 2 * MARGIN_PX) * shareOf(length),
  ];
  useLayoutEffect(() => {
    const context = prepareCanvas(canvas.current, width, HEIGHT_PX);
    if (!context) return;
    const dot = (call: Call, size: number): void =>
      context.fillRect(pointOf(call)[0] - size / 2, pointOf(call)[1] - size / 2, size, size);
    context.fillStyle = themeColor("--plot");
    for (const call of calls) dot(call, calls.length > 5000 ? 2 : 3);
    context.fillStyle = themeColor("--hot");
    for (const call of calls) if (selected && isSameCall(call, selected)) dot(call, 7);
  }, [calls, extent.from, extent.until, selected, width, isDark.value]);

  function onClick({ offsetX, offsetY }: MouseEvent): void {
    const distanceTo = (call: Call): number =>
      Math.hypot(pointOf(call)[0] - offsetX, pointOf(call)[1] - offsetY);
    const nearest = calls.reduce((best, call) => (distanceTo(call) < distanceTo(best) ? call : best));
    if (distanceTo(nearest) <= REACH_PX) navigate(viewOfCall(nearest));
  }

  const bars = Array<number>(BARS).fill(0);
  spread.histogram.forEach(
    (count, length) => (bars[Math.min(BARS - 1, Math.floor(BARS * shareOf(length)))] += count),
  );
  const format =
    spread.axis === "time" ? formatDuration : (length: number) => formatRounded(Math.round(length));
  const lengthAt = (share: number): string => format(least * (most / least) ** share);
  return (
    <div class="spread-plots">
      <div class="scale muted">
        {[1, 0.5, 0].map((share) => (
          <span key={share}>{lengthAt(share)}</span>
        ))}
      </div>
      <div
        ref={area}
        class="scatter"
        role="img"
        aria-label={`Scatter of each call's length over ${spread.axis}`}
      >
        <canvas ref={canvas} onClick={onClick} />
      </div>
      <div class="side-bars" role="img" aria-label="Histogram of the calls' lengths">
        {bars.map((count, n) => (
          <span key={n} title={`${plural(count, "call")} from ${lengthAt(n / BARS)}`}>
            {count > 0 && <i style={{ width: `${Math.max(3, (100 * count) / Math.max(...bars))}%` }} />}
          </span>
        ))}
      </div>
    </div>
  );
}
