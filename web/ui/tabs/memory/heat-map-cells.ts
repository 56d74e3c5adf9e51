// The grid of the Memory tab's heat map, in which a row is a range of data addresses and a column is an
// interval of time. Addresses that nothing touched are left out, so the rows form bands of adjacent
// addresses. These functions paint the grid, choose the rows to label, and turn selected cells into a filter.

import type { HeatMap } from "../../../analyses/memory/heat-map.ts";
import type { Filter } from "../../../engine/index.ts";
import { themeColor } from "../../state/theme.ts";

export const HEIGHT_PX = 260;
const LABEL_HEIGHT_PX = 15;
/** A label inside a band keeps this many label heights away from the others. */
const INNER_LABEL_SPACING = 3;
/** Even a cell with one sample must be visible. */
const MIN_OPACITY = 0.1;

export interface Cell {
  row: number;
  column: number;
}

/** Returns the cell at these fractional coordinates, or the nearest one if they are outside the grid. */
export function nearestCell({ rows, columns }: HeatMap, row: number, column: number): Cell {
  return {
    row: Math.max(0, Math.min(Math.floor(row), rows.length - 1)),
    column: Math.max(0, Math.min(Math.floor(column), columns.length - 1)),
  };
}

/**
 * Paints `values`, which has a cost for each cell, row by row. A cell's opacity grows with the square of its
 * value's logarithm, relative to the greatest value. A line separates the bands.
 */
export function drawCells(
  context: CanvasRenderingContext2D,
  { rows, columns }: HeatMap,
  values: Float64Array,
  width: number,
): void {
  const logOfMax = Math.log1p(values.reduce((max, value) => Math.max(max, value), 0));
  const leftOf = (column: number): number => Math.round((column * width) / columns.length);
  const topOf = (row: number): number => Math.round((row * HEIGHT_PX) / rows.length);

  context.fillStyle = themeColor("--hot");
  values.forEach((value, index) => {
    if (!value) return;
    const row = Math.floor(index / columns.length);
    const column = index % columns.length;
    context.globalAlpha = MIN_OPACITY + (1 - MIN_OPACITY) * (Math.log1p(value) / logOfMax) ** 2;
    context.fillRect(
      leftOf(column),
      topOf(row),
      leftOf(column + 1) - leftOf(column),
      topOf(row + 1) - topOf(row),
    );
  });

  context.globalAlpha = 1;
  context.fillStyle = themeColor("--muted");
  rows.forEach(({ startsBand }, row) => {
    if (row > 0 && startsBand) context.fillRect(0, topOf(row), width, 1);
  });
}

/** Returns the rows to label with their address: the rows that begin a band, then others that have room. */
export function labelledRows({ rows }: HeatMap): number[] {
  const rowsPerLabel = (LABEL_HEIGHT_PX * rows.length) / HEIGHT_PX;
  const labelled: number[] = [];
  function addIfClear(row: number, minDistance: number): void {
    if (labelled.every((other) => Math.abs(other - row) >= minDistance)) labelled.push(row);
  }
  rows.forEach(({ startsBand }, row) => {
    if (startsBand) addIfClear(row, rowsPerLabel);
  });
  rows.forEach(({ startsBand }, row) => {
    const fitsAboveBottom = row + rowsPerLabel <= rows.length;
    if (!startsBand && fitsAboveBottom) addIfClear(row, INNER_LABEL_SPACING * rowsPerLabel);
  });
  return labelled;
}

/** Returns the filter that selects the rectangle with these two cells as opposite corners. */
export function filterOfCells(
  { rows, columns }: HeatMap,
  a: Cell,
  b: Cell,
): Required<Pick<Filter, "addresses" | "times">> {
  const top = rows[Math.min(a.row, b.row)];
  const bottom = rows[Math.max(a.row, b.row)];
  const left = columns[Math.min(a.column, b.column)];
  const right = columns[Math.max(a.column, b.column)];
  return {
    addresses: [{ from: top.from, until: bottom.until }],
    times: [{ from: left.from, until: right.until }],
  };
}
