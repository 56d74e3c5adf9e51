/** Tables as text, for people and for programs. Rows come in batches, so that they can be streamed. */
import { type Cell, type CellKind, cellText, type Column } from "../analyses/common/columns.ts";
import { formatHex } from "../base/format.ts";
import { UNPRINTABLE } from "../base/shell.ts";

export const FORMATS = ["table", "tsv", "csv", "json"] as const;
export type Format = (typeof FORMATS)[number];

export interface TableWriter<Row> {
  /** The first call also gives the header. */
  rows(rows: readonly Row[]): string;
  end(): string;
}

/** Names come from the capture, and must neither break a line nor steer a terminal. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (char) => {
    const code = char.charCodeAt(0);
    return code < 256 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`;
  });
}

function plainValue(kind: CellKind, value: Exclude<Cell, undefined>): string | number {
  if (typeof value === "bigint")
    return kind === "hex"
      ? formatHex(value)
      : kind === "id" && value < 2n ** 53n
        ? Number(value)
        : String(value);
  return typeof value === "number" && (kind === "percent" || kind === "mean")
    ? Number(value.toFixed(3))
    : value;
}

function tsvCell(kind: CellKind, value: Cell): string | number {
  if (value === undefined) return "";
  // A spreadsheet would take such a name for a formula, or for the start of a quotation.
  return typeof value === "string" ? printable(value).replace(/^ *[=+\-@"]/, "'$&") : plainValue(kind, value);
}

/** All text is quoted, because some spreadsheets also split at a semicolon. */
function csvCell(kind: CellKind, value: Cell): string | number {
  const cell = tsvCell(kind, value);
  return typeof value === "string" ? `"${String(cell).replaceAll('"', '""')}"` : cell;
}

function separatedWriter<Row>(
  columns: readonly Column<Row>[],
  separator: string,
  cellOf: typeof tsvCell,
): TableWriter<Row> {
  let text = `${columns.map(({ key }) => key).join(separator)}\n`;
  const take = (): string => ([text] = ["", text])[1];
  return {
    rows(rows) {
      for (const row of rows)
        text += `${columns.map((column) => cellOf(column.kind, column.value(row))).join(separator)}\n`;
      return take();
    },
    end: take,
  };
}

/** 64-bit values are strings, because most readers of JSON would round them. */
function jsonWriter<Row>(columns: readonly Column<Row>[]): TableWriter<Row> {
  let count = 0;
  const objectOf = (row: Row): object =>
    Object.fromEntries(
      columns.map((column) => {
        const value = column.value(row);
        return [column.key, value === undefined ? null : plainValue(column.kind, value)];
      }),
    );
  return {
    rows: (rows) => rows.map((row) => `${count++ ? "," : "["}\n${JSON.stringify(objectOf(row))}`).join(""),
    end: () => (count ? "\n]\n" : "[]\n"),
  };
}

/** A longer name pushes the rest of its own line aside. */
const WIDEST_COLUMN = 60;

/** The first batch sets the widths, and later ones can only widen them. */
function alignedWriter<Row>(columns: readonly Column<Row>[]): TableWriter<Row> {
  let header = [columns.map(({ key }) => key)];
  const widths = columns.map(({ width = 0 }) => width);
  const pad = (cell: string, n: number): string =>
    columns[n].kind === "text" ? cell.padEnd(widths[n]) : cell.padStart(widths[n]);
  function rows(batch: readonly Row[]): string {
    const lines = header.concat(
      batch.map((row) => columns.map((column) => printable(cellText(column, row)))),
    );
    header = [];
    for (const line of lines)
      line.forEach((cell, n) => (widths[n] = Math.max(widths[n], Math.min(cell.length, WIDEST_COLUMN))));
    return lines.map((line) => `${line.map(pad).join("  ").trimEnd()}\n`).join("");
  }
  return { rows, end: () => rows([]) };
}

export function tableWriter<Row>(format: Format, columns: readonly Column<Row>[]): TableWriter<Row> {
  const byPosition = columns.toSorted(
    (a, b) => Number(a.isAppended ?? false) - Number(b.isAppended ?? false),
  );
  if (format === "tsv") return separatedWriter(byPosition, "\t", tsvCell);
  if (format === "csv") return separatedWriter(byPosition, ",", csvCell);
  return format === "json" ? jsonWriter(columns) : alignedWriter(columns);
}

export function tableText<Row>(
  format: Format,
  columns: readonly Column<Row>[],
  rows: readonly Row[],
): string {
  const writer = tableWriter(format, columns);
  return writer.rows(rows) + writer.end();
}
