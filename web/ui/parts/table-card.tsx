import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatCount } from "../../engine/format.ts";
import type { Report } from "../../engine/tables.ts";
import { tableText } from "../../export/text-tables.ts";
import type { Sort } from "../../share/view.ts";
import { arrangeRows } from "./report-rows.ts";
import { Table } from "./table.tsx";
import { Card } from "./text.tsx";
import { SaveButtons } from "./toolbar.tsx";

interface Props<Row> {
  title: string;
  report: Report<Row>;
  /** The columns to show. Copies have them all. */
  keys?: string[];
  wide?: boolean;
  children?: ComponentChildren;
}

const [FIRST_ROWS, MORE_ROWS] = [8, 50];

/** A small table, which shows more of its rows on request. */
export function TableCard<Row>({ title, report, keys, wide, children }: Props<Row>): JSX.Element {
  const [sort, setSort] = useState<Sort>();
  const [search, setSearch] = useState("");
  const [shown, setShown] = useState(FIRST_ROWS);
  const rows = useMemo(() => arrangeRows(report, search, sort), [report, search, sort]);
  const columns = report.columns.filter(({ key }) => keys?.includes(key) ?? true);
  const action = (
    <>
      {report.rows.length > FIRST_ROWS && (
        <input
          type="search"
          class="search"
          aria-label={`Search ${title}`}
          placeholder="Search"
          value={search}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
      )}
      <SaveButtons name={title} tsv={() => tableText("tsv", report.columns, rows)} />
    </>
  );
  return (
    <Card title={title} action={action} wide={wide}>
      <div class="card-table">
        <Table
          label={title}
          columns={columns}
          rows={rows.slice(0, shown)}
          length={rows.length}
          sort={sort}
          onSort={setSort}
        />
      </div>
      {rows.length > shown && (
        <button class="quiet more" onClick={() => setShown(shown + MORE_ROWS)}>
          Show more of {formatCount(rows.length)}
        </button>
      )}
      {children}
    </Card>
  );
}
