import type { JSX } from "preact";
import { type CellKind, cellText, type Column } from "../../analyses/common/columns.ts";
import type { Filter } from "../../engine/index.ts";
import type { Sort, View } from "../../share/view.ts";
import { hasCapability } from "../state/capture.ts";
import { Link, linkOfCell } from "./links.tsx";

export interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  /** A row that is still on its way is undefined. */
  rows: readonly (Row | undefined)[];
  sort?: Sort;
  /** The filter that gives the samples behind a row. */
  samplesOf?: (row: Row) => Filter | undefined;
  /** Where a cell leads, if not where its column usually does. */
  linkOf?: (key: string, row: Row) => View | undefined;
  isCurrent?: (row: Row) => boolean;
  /** Without it, the rows have an order of their own. */
  onSort?: (sort: Sort) => void;
  /** For a window on a longer table: where it begins, and the whole length. */
  first?: number;
  /** Whether other rows will take the place of these. */
  scrolls?: boolean;
  length?: number;
}

/** In characters. They are fixed, so that columns keep still as rows scroll by. */
const WIDTHS: Record<CellKind, number> = {
  text: 6,
  id: 4,
  count: 5,
  percent: 14,
  mean: 4,
  hex: 8,
  time: 13,
  duration: 7,
};
const LONG_TEXT: Record<string, number | undefined> = {
  function: 24,
  binary: 14,
  thread: 15,
  path: 24,
  build_id: 40,
  symbol: 16,
  field: 18,
  asm: 24,
  text: 40,
  from: 24,
  target_function: 18,
  caller: 18,
  callee: 18,
  file: 16,
  meaning: 30,
};
const [LETTER_PX, DIGIT_PX] = [7.5, 8.5];
const PADDING_PX = 25;

/** A percent sign takes the room of two digits. */
const lengthOf = (text: string): number => text.length + Number(text.endsWith("%"));

function longestIn<Row>(column: Column<Row>, rows: readonly (Row | undefined)[]): number {
  return rows.reduce((most, row) => Math.max(most, row ? lengthOf(cellText(column, row)) : 0), 0);
}

function widthOf<Row>(column: Column<Row>, rows: readonly (Row | undefined)[]): number {
  const content = column.width ?? LONG_TEXT[column.key] ?? longestIn(column, rows);
  const step = column.kind === "text" || column.kind === "hex" ? LETTER_PX : DIGIT_PX;
  return (
    PADDING_PX +
    Math.max(step * Math.max(WIDTHS[column.kind], content), (LETTER_PX - 1) * (column.title.length + 1))
  );
}

function Cell<Row>({
  column,
  row,
  samplesOf,
  linkOf,
}: { column: Column<Row>; row: Row | undefined } & Pick<
  TableProps<Row>,
  "samplesOf" | "linkOf"
>): JSX.Element {
  const value = row && column.value(row);
  const text = row ? cellText(column, row) : "";
  const target =
    row && text
      ? (linkOf?.(column.key, row) ??
        linkOfCell(column.key, String(value), row, hasCapability("latency") ? samplesOf : undefined))
      : undefined;
  return (
    <td
      class={`${column.kind} of-${column.key} ${(row && column.tone?.(row)) ?? ""}`}
      title={column.kind === "text" && text.length > 12 ? text : undefined}
    >
      {column.kind === "percent" && text && (
        <span class="bar">
          <span style={{ width: `${Number(value)}%` }} />
        </span>
      )}
      {target ? <Link to={target}>{text}</Link> : text}
    </td>
  );
}

export function Table<Row>({
  label,
  columns,
  rows,
  sort,
  onSort,
  samplesOf,
  linkOf,
  isCurrent,
  first = 0,
  scrolls,
  length = rows.length,
}: TableProps<Row>): JSX.Element {
  const widths = columns.map((column) => widthOf(column, rows));
  // The first column whose names do not fit takes the room that is left. Otherwise all share it.
  const flexible = columns.findIndex(
    (column) =>
      Object.hasOwn(LONG_TEXT, column.key) &&
      (scrolls || longestIn(column, rows) > (LONG_TEXT[column.key] ?? 0)),
  );
  return (
    <table
      aria-label={label}
      aria-rowcount={length + 1}
      style={{ minWidth: `${widths.reduce((a, b) => a + b)}px` }}
    >
      <thead>
        <tr>
          {columns.map(({ key, title, kind, about }, n) => {
            const isSorted = sort?.key === key;
            const descending = isSorted
              ? !sort.descending
              : ["count", "percent", "mean", "duration"].includes(kind);
            return (
              <th
                key={key}
                scope="col"
                class={kind}
                style={n === flexible ? undefined : { width: `${widths[n]}px` }}
                aria-sort={isSorted ? (sort.descending ? "descending" : "ascending") : undefined}
              >
                {onSort ? (
                  <button title={about} onClick={() => onSort({ key, descending })}>
                    {title}
                  </button>
                ) : (
                  <span title={about}>{title}</span>
                )}
              </th>
            );
          })}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, n) => (
          <tr
            key={first + n}
            aria-rowindex={first + n + 2}
            aria-current={(row && isCurrent?.(row)) || undefined}
          >
            {columns.map((column) => (
              <Cell key={column.key} column={column} row={row} samplesOf={samplesOf} linkOf={linkOf} />
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
