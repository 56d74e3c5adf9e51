// The arrows in the margin of the Annotate tab's disassembly, which lead from each jump to its target within
// the function. Arrows that would overlap are moved apart into columns, with the shortest arrow nearest to
// the code.

import type { JSX } from "preact";
import type { AnnotatedInstruction } from "../../../analyses/annotate/query.ts";

/** The height of a row of the disassembly. It must match annotate.css. */
export const ROW_PX = 22;
const COLUMN_COUNT = 6;
const COLUMN_PX = 6;
/** The distance from the code to the nearest column. */
const FIRST_COLUMN_PX = 10;
/** The distance from the farthest column to the margin's left edge. */
const PADDING_PX = 4;
/** The width of the margin. It must match annotate.css. */
const MARGIN_PX = FIRST_COLUMN_PX + (COLUMN_COUNT - 1) * COLUMN_PX + PADDING_PX;
/** An SVG path that draws an arrowhead, pointing right, at the current point. */
const ARROWHEAD = "m-4 -3l4 3l-4 3";

/** A jump from one row of the disassembly to another. Column 0 is nearest to the code. */
interface Arrow {
  from: number;
  to: number;
  column: number;
}

/** Returns whether two arrows need different columns: they overlap, and lead to different rows. */
function collide(a: Arrow, b: Arrow): boolean {
  const overlap =
    Math.min(a.from, a.to) <= Math.max(b.from, b.to) && Math.max(a.from, a.to) >= Math.min(b.from, b.to);
  return overlap && a.to !== b.to;
}

/** Returns the arrows that have an end in the rows from `firstRow` up to, but not including, `endRow`. */
export function layOutArrows(
  instructions: readonly AnnotatedInstruction[],
  rowsByAddress: ReadonlyMap<bigint, number>,
  firstRow: number,
  endRow: number,
): Arrow[] {
  const isDrawn = (row: number): boolean => row >= firstRow && row < endRow;
  const arrows: Arrow[] = [];
  instructions.forEach(({ target, branchKind }, from) => {
    // Calls and returns get no arrow.
    if (target === undefined || branchKind !== "jump") return;
    const to = rowsByAddress.get(target);
    if (to !== undefined && (isDrawn(from) || isDrawn(to))) arrows.push({ from, to, column: 0 });
  });
  arrows.sort((a, b) => Math.abs(a.to - a.from) - Math.abs(b.to - b.from));

  // Each arrow takes the nearest column in which no shorter arrow is in its way, or else the last column.
  arrows.forEach((arrow, n) => {
    const obstacles = arrows.slice(0, n).filter((shorter) => collide(shorter, arrow));
    while (arrow.column < COLUMN_COUNT - 1 && obstacles.some(({ column }) => column === arrow.column)) {
      arrow.column++;
    }
  });
  return arrows;
}

interface Props {
  arrows: Arrow[];
  /** The drawing covers `rowCount` rows from `firstRow`. */
  firstRow: number;
  rowCount: number;
  selectedRow: number;
}

export function Arrows({ arrows, firstRow, rowCount, selectedRow }: Props): JSX.Element {
  // An end that lies beyond the drawn rows is put just outside the drawing.
  const rowCenterY = (row: number): number =>
    (Math.max(-1, Math.min(row - firstRow, rowCount)) + 0.5) * ROW_PX;
  function pathOf({ from, to, column }: Arrow): string {
    const x = MARGIN_PX - FIRST_COLUMN_PX - column * COLUMN_PX;
    return `M${MARGIN_PX} ${rowCenterY(from)}H${x}V${rowCenterY(to)}H${MARGIN_PX - 1}${ARROWHEAD}`;
  }
  return (
    <svg class="arrows" width={MARGIN_PX} height={rowCount * ROW_PX} aria-hidden="true">
      {arrows.map((arrow) => (
        <path
          key={arrow.from}
          class={arrow.from === selectedRow || arrow.to === selectedRow ? "active" : undefined}
          d={pathOf(arrow)}
        />
      ))}
    </svg>
  );
}
