import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { hasLatency } from "../../../analyses/common/cost-columns.ts";
import { functionReport } from "../../../analyses/profile/columns.ts";
import { formatCount, plural } from "../../../base/format.ts";
import { tableText } from "../../../export/text-tables.ts";
import { LongTable } from "../../components/long-table.tsx";
import { arrangeRows } from "../../components/report-rows.ts";
import { Empty } from "../../components/text.tsx";
import { SaveButtons, SearchBox } from "../../components/toolbar.tsx";
import type { ProgressiveResult } from "../../state/capture.ts";
import { useEstimatedCounts, useQuery } from "../../state/query.ts";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";
import { navigate, view, viewWith } from "../../state/view.ts";
import { Relatives } from "./relatives.tsx";

/** The table of SPE has no room for these, unless a link sorts by one. */
const ONLY_IN_COPIES = ["percent", "execution_latency", "latency", "latency_percent"];

export function FunctionsTab({ result: { summary } }: { result: ProgressiveResult }): JSX.Element {
  const weightKey = hasLatency(summary) ? "execution_percent" : summary.has.periods ? "period" : summary.unit;
  const { search, sort: { key, descending } = { key: weightKey, descending: true } } = view.value;
  const { subject, axis } = view.value;
  const times = useQuery("functionTimes", { axis }, summary.has.exactCounts);
  const report = useEstimatedCounts(useMemo(() => functionReport(summary, times), [summary, times]));
  const columns = useMemo(
    () =>
      report.columns.filter(
        (column) => !hasLatency(summary) || column.key === key || !ONLY_IN_COPIES.includes(column.key),
      ),
    [report, key],
  );
  // They come with the heaviest first.
  const isInOrder = key === weightKey && descending;
  const rows = useMemo(
    () => arrangeRows(report, search, isInOrder ? undefined : { key, descending }),
    [report, search, key, descending],
  );
  useSnapshotPart(() => ({ ...report, columns, title: "Functions", rows }));
  return (
    <>
      <div class="toolbar">
        <SearchBox label="Search functions and binaries" />
        <span class="muted grow">
          {rows.length < report.rows.length && `${formatCount(rows.length)} of `}
          {plural(report.rows.length, "function")}
          {summary.tree &&
            summary.has.exactCounts &&
            !subject &&
            ". A count with callees leads to the callers and callees."}
        </span>
        <SaveButtons name="Functions" tsv={() => tableText("tsv", report.columns, rows)} />
      </div>
      {rows.length ? (
        <LongTable
          label="Functions"
          columns={columns}
          length={rows.length}
          rowsAt={(first, count) => rows.slice(first, first + count)}
          sort={{ key, descending }}
          samplesOf={({ name, binary }) => ({ functions: [name], binaries: [binary] })}
          onSort={(sort) => navigate(viewWith({ sort }))}
        />
      ) : (
        <Empty title="No function in the selection has that name.">Try a part of it.</Empty>
      )}
      {subject && times && <Relatives subject={subject} times={times} />}
    </>
  );
}
