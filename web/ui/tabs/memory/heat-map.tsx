import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { HeatMap } from "../../../analyses/memory/heat-map.ts";
import { formatBytes, formatCount, formatHex, plural } from "../../../base/format.ts";
import type { Filter } from "../../../engine/index.ts";
import { formatAddresses } from "../../../share/ranges.ts";
import { useDeferredEffect } from "../../components/deferred.tsx";
import { Link, viewOfSamples } from "../../components/links.tsx";
import { prepareCanvas, useSize } from "../../components/size.ts";
import { Card } from "../../components/text.tsx";
import { wholeResult } from "../../state/capture.ts";
import { themeColor, isDark } from "../../state/theme.ts";
import { filter, navigate, viewWithFilter } from "../../state/view.ts";
import { describeInterval, formatPosition } from "../../components/timeline-axis.ts";

const HEIGHT_PX = 260;
const LABEL_PX = 15;
const TICKS = 8;

type Cell = [row: number, column: number];

function draw(
  context: CanvasRenderingContext2D,
  { rows, columns }: HeatMap,
  values: Float64Array,
  width: number,
): void {
  const scale = Math.log1p(values.reduce((a, b) => Math.max(a, b), 0));
  const [x, y] = [
    (column: number) => Math.round((column * width) / columns.length),
    (row: number) => Math.round((row * HEIGHT_PX) / rows.length),
  ];
  context.fillStyle = themeColor("--hot");
  values.forEach((value, at) => {
    if (!value) return;
    const [row, column] = [Math.floor(at / columns.length), at % columns.length];
    context.globalAlpha = 0.1 + 0.9 * (Math.log1p(value) / scale) ** 2;
    context.fillRect(x(column), y(row), x(column + 1) - x(column), y(row + 1) - y(row));
  });
  context.globalAlpha = 1;
  context.fillStyle = themeColor("--muted");
  rows.forEach(({ startsBand }, row) => row && startsBand && context.fillRect(0, y(row), width, 1));
}

/** The rows that get an address: where bands begin, then others as there is room. */
function labelledRows({ rows }: HeatMap): number[] {
  const apart = (LABEL_PX * rows.length) / HEIGHT_PX;
  const chosen: number[] = [];
  for (const isBand of [true, false]) {
    rows.forEach(({ startsBand }, row) => {
      const room = isBand ? apart : 3 * apart;
      if (
        startsBand === isBand &&
        (isBand || row + apart <= rows.length) &&
        chosen.every((other) => Math.abs(other - row) >= room)
      )
        chosen.push(row);
    });
  }
  return chosen;
}

function filterOf(
  { rows, columns }: HeatMap,
  [rowA, columnA]: Cell,
  [rowB, columnB]: Cell,
): Required<Pick<Filter, "addresses" | "times">> {
  return {
    addresses: [{ from: rows[Math.min(rowA, rowB)].from, until: rows[Math.max(rowA, rowB)].until }],
    times: [
      { from: columns[Math.min(columnA, columnB)].from, until: columns[Math.max(columnA, columnB)].until },
    ],
  };
}

function describe(map: HeatMap, cell: Cell): string {
  const at = cell[0] * map.columns.length + cell[1];
  const {
    addresses: [range],
    times: [time],
  } = filterOf(map, cell, cell);
  const mean = map.counts[at]
    ? ` of ${formatCount(map.executions[at] / map.counts[at])} cycles on average`
    : "";
  return `${formatAddresses(range)} (${formatBytes(Number(range.until - range.from))}), ${describeInterval(wholeResult.value?.summary.timeline, time)}: ${plural(map.counts[at], "sample")}${mean}`;
}

/** It always spans the selection, so selecting in it zooms it. */
export function AddressHeatMap({ map }: { map: HeatMap }): JSX.Element {
  const [area, canvas] = [useRef<HTMLDivElement>(null), useRef<HTMLCanvasElement>(null)];
  const { width } = useSize(area);
  const [byLatency, setByLatency] = useState(true);
  const [pointed, setPointed] = useState<{ map: HeatMap; cursor: Cell; anchor?: Cell }>();
  const { cursor, anchor } = pointed?.map === map ? pointed : { cursor: undefined, anchor: undefined };
  const { rows, columns } = map;
  const [dark, timeline] = [isDark.value, wholeResult.value?.summary.timeline];
  useDeferredEffect(() => {
    const context = prepareCanvas(canvas.current, width, HEIGHT_PX);
    if (context) draw(context, map, byLatency ? map.executions : map.counts, width);
  }, [canvas, map, byLatency, width, dark]);

  const clamp = (row: number, column: number): Cell => [
    Math.max(0, Math.min(Math.floor(row), rows.length - 1)),
    Math.max(0, Math.min(Math.floor(column), columns.length - 1)),
  ];
  const cellAt = ({ clientX, clientY, currentTarget }: JSX.TargetedPointerEvent<HTMLDivElement>): Cell => {
    const box = currentTarget.getBoundingClientRect();
    return clamp(
      ((clientY - box.top) / box.height) * rows.length,
      ((clientX - box.left) / box.width) * columns.length,
    );
  };
  const zoom = (from: Cell, to: Cell): void => navigate(viewWithFilter(filterOf(map, from, to)));
  const zoomOut = (): void => navigate(viewWithFilter({ addresses: undefined, times: undefined }));

  function onKeyDown(event: KeyboardEvent): void {
    const at = cursor ?? [0, 0];
    const [down, right] =
      { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
    if (event.key === "Enter") zoom(anchor ?? at, at);
    if (event.key === "Escape") zoomOut();
    if (down === undefined || right === undefined || event.altKey) return;
    event.preventDefault();
    setPointed({
      map,
      cursor: clamp(at[0] + down, at[1] + right),
      anchor: event.shiftKey ? (anchor ?? at) : undefined,
    });
  }

  const side = (axis: 0 | 1, count: number): string[] => {
    const ends = [cursor?.[axis] ?? 0, (anchor ?? cursor)?.[axis] ?? 0];
    return [Math.min(...ends), Math.abs(ends[0] - ends[1]) + 1].map((cells) => `${(100 * cells) / count}%`);
  };
  const [[top, height], [left, breadth]] = [side(0, rows.length), side(1, columns.length)];
  const action = (
    <>
      {filter.value?.addresses && <Link to={viewOfSamples({})}>These samples</Link>}
      <button disabled={!filter.value?.addresses && !filter.value?.times} onClick={zoomOut}>
        Zoom out
      </button>
      <div class="segmented" role="group" aria-label="Colour by">
        <button aria-pressed={byLatency} onClick={() => setByLatency(true)}>
          Execution latency
        </button>
        <button aria-pressed={!byLatency} onClick={() => setByLatency(false)}>
          Samples
        </button>
      </div>
    </>
  );
  return (
    <Card title="Address against time" action={action} wide>
      <div class="heat-map">
        <div class="addresses muted">
          {labelledRows(map).map((row) => (
            <code key={row} style={{ top: `${(100 * row) / rows.length}%` }}>
              {formatHex(rows[row].from)}
            </code>
          ))}
        </div>
        <div
          ref={area}
          class="cells"
          style={{ height: `${HEIGHT_PX}px` }}
          tabIndex={0}
          role="application"
          aria-label="Heat map"
          aria-description="The arrows move, with Shift they select, Enter zooms in, and Escape zooms out."
          onPointerDown={(event) => {
            event.currentTarget.setPointerCapture(event.pointerId);
            setPointed({ map, cursor: cellAt(event), anchor: cellAt(event) });
          }}
          onPointerMove={(event) => setPointed({ map, cursor: cellAt(event), anchor })}
          onPointerUp={(event) => {
            if (anchor) zoom(anchor, cellAt(event));
            setPointed(undefined);
          }}
          onPointerLeave={() => anchor ?? setPointed(undefined)}
          onKeyDown={onKeyDown}
        >
          <canvas ref={canvas} />
          {cursor && <div class="marquee" style={{ top, height, left, width: breadth }} />}
        </div>
        <span />
        <div class="octaves muted">
          {timeline &&
            Array.from({ length: TICKS }, (_, n) => (
              <span key={n}>
                {formatPosition(
                  timeline,
                  Number(columns[Math.floor((n * columns.length) / TICKS)].from - timeline.start),
                )}
              </span>
            ))}
        </div>
      </div>
      <p class="note muted" role="status">
        {cursor
          ? describe(map, cursor)
          : "Drag to zoom in and select. A line stands for addresses that nothing touched."}
      </p>
    </Card>
  );
}
