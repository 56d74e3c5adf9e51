import { cellText, type Report } from "../../analyses/common/columns.ts";
import { compareCells } from "../../base/collections.ts";
import { formatCount } from "../../base/format.ts";
import type { Sort } from "../../share/view.ts";
import { searchMatcher } from "./search.ts";

const MAX_ROWS = 2000;
/** The limit of a query for a card. The one row more tells whether any are left out. */
export const REQUESTED_ROWS = MAX_ROWS + 1;

/** For the report of a query with that limit. */
export function truncationNotes<Row>(report: Report<Row>): Report<Row> {
  if (report.rows.length <= MAX_ROWS) return report;
  const note = `These are the first ${formatCount(MAX_ROWS)} rows. \`sightline report\` writes them all.`;
  return { ...report, rows: report.rows.slice(0, MAX_ROWS), notes: [...(report.notes ?? []), note] };
}

/** The rows that have a name or an ID like `search`, in the order of `sort`. */
export function arrangeRows<Row>({ columns, rows }: Report<Row>, search?: string, sort?: Sort): Row[] {
  const matches = searchMatcher(search);
  const searched = columns.filter(({ kind }) => kind === "text" || kind === "id" || kind === "hex");
  const found = matches
    ? rows.filter((row) => searched.some((column) => matches(cellText(column, row))))
    : rows;
  const column = columns.find(({ key }) => key === sort?.key);
  if (!column || !sort) return found;
  const values = found.map((row) => column.value(row));
  return found
    .map((_, n) => n)
    .sort((a, b) => compareCells(values[a], values[b], sort.descending))
    .map((n) => found[n]);
}
