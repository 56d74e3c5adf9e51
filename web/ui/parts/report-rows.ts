import { compareCells } from "../../engine/collections.ts";
import { cellText, type Report } from "../../engine/tables/columns.ts";
import type { Sort } from "../../share/view.ts";
import { matcher } from "./search.ts";

/** The rows that have a name or an ID like `search`, in the order of `sort`. */
export function arrangeRows<Row>({ columns, rows }: Report<Row>, search?: string, sort?: Sort): Row[] {
  const matches = matcher(search);
  const searched = columns.filter(({ kind }) => kind === "text" || kind === "id" || kind === "hex");
  const found = matches
    ? rows.filter((row) => searched.some((column) => matches(cellText(column, row))))
    : rows;
  const column = columns.find(({ key }) => key === sort?.key);
  return column && sort
    ? found.toSorted((a, b) => compareCells(column.value(a), column.value(b), sort.descending))
    : found;
}
