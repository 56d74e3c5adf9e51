import type { ComponentChildren, JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Report } from "../../analyses/common/columns.ts";
import { formatCount } from "../../base/format.ts";
import { tableText } from "../../export/text-tables.ts";
import type { Sort } from "../../share/view.ts";
import { useEstimatedCounts } from "../state/query.ts";
import { useSnapshotPart } from "../state/snapshot-parts.ts";
import { Deferred } from "./deferred.tsx";
import { Notes } from "./pending.tsx";
import { arrangeRows } from "./report-rows.ts";
import { Table, type TableProps } from "./table.tsx";
import { Card } from "./text.tsx";
import { SaveButtons } from "./toolbar.tsx";

interface Props<Row> extends Pick<TableProps<Row>, "samplesOf"> {
  title: string;
  report: Report<Row>;
  /** The columns to show. Copies have them all. */
  keys?: string[];
  wide?: boolean;
  /** How many it shows at first. */
  rows?: number;
  intro?: ComponentChildren;
  children?: ComponentChildren;
}

const [FIRST_ROWS, MORE_ROWS] = [8, 50];

/** A page of cards, two abreast. */
export function Cards({ children }: { children: ComponentChildren }): JSX.Element {
  return (
    <div class="overview">
      <div class="cards">{children}</div>
    </div>
  );
}

/** A small table, which shows more of its rows on request. */
export function TableCard<Row>(props: Props<Row>): JSX.Element {
  return (
    <Deferred>
      <CardWithTable {...props} />
    </Deferred>
  );
}

function CardWithTable<Row>(props: Props<Row>): JSX.Element {
  const { title, keys, wide, rows: firstRows = FIRST_ROWS, intro, samplesOf, children } = props;
  const report = useEstimatedCounts(props.report);
  const [sort, setSort] = useState<Sort>();
  const [search, setSearch] = useState("");
  const [shown, setShown] = useState(firstRows);
  const rows = useMemo(() => arrangeRows(report, search, sort), [report, search, sort]);
  const columns = report.columns.filter(
    ({ key }) => keys?.includes(key === "operations" ? "samples" : key) ?? true,
  );
  useSnapshotPart(() => ({ title, columns, rows, notes: report.notes }));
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
      {intro}
      <div class="card-table">
        <Table
          label={title}
          columns={columns}
          rows={rows.slice(0, shown)}
          length={rows.length}
          sort={sort}
          onSort={setSort}
          samplesOf={samplesOf}
        />
      </div>
      {rows.length > shown && (
        <button class="quiet more" onClick={() => setShown(shown + MORE_ROWS)}>
          Show more of {formatCount(rows.length)}
        </button>
      )}
      <Notes notes={report.notes} />
      {children}
    </Card>
  );
}
