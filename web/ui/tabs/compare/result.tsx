// The result in the Compare tab: how the totals changed from Before to After, and under them a table of the changes
// by function, source line, memory level or binary, or else a flame graph of them.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { cellText, type Column } from "../../../analyses/common/columns.ts";
import {
  type ChangeRow,
  type Comparison,
  difference,
  formatGrowth,
  isChanged,
  isNoise,
  leadingChange,
  namedTotals,
  trendOf,
} from "../../../analyses/compare/change.ts";
import { changeReport } from "../../../analyses/compare/columns.ts";
import { formatCount } from "../../../base/format.ts";
import { tableText } from "../../../export/text-tables.ts";
import type { View } from "../../../share/view.ts";
import { LongTable } from "../../components/long-table.tsx";
import { Notes } from "../../components/pending.tsx";
import { searchAndSortRows } from "../../components/report-rows.ts";
import { exactSearch } from "../../components/search.ts";
import { EmptyState, TextWithCode } from "../../components/text.tsx";
import { SaveButtons } from "../../components/toolbar.tsx";
import type { ComparisonResult } from "../../service/compare-methods.ts";
import { hasCapability } from "../../state/capture.ts";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";
import { viewWith, navigate, view } from "../../state/view.ts";
import { ChangeFlame } from "./flame.tsx";

/** These columns are left out of the table, but not out of a saved or copied one. */
const EXPORT_ONLY_KEYS = /^(file|lineno|latency_.*|execution_change)$/;
/** The columns about counts go last, because samples that have a latency are ranked by that. */
const COUNT_KEYS = ["before", "after", "change", "percent", "noise"];

function shownColumns(columns: Column<ChangeRow>[], hasLatency: boolean): Column<ChangeRow>[] {
  return columns
    .filter(({ key }) => !EXPORT_ONLY_KEYS.test(key) && !(key === "change" && hasLatency))
    .sort((a, b) => Number(COUNT_KEYS.includes(a.key)) - Number(COUNT_KEYS.includes(b.key)));
}

/** The change of each total, and the row that grew most. */
function Totals({ comparison }: { comparison: Comparison }): JSX.Element {
  const { columns, rows } = changeReport(comparison);
  const worst = rows.find((row) => isChanged(leadingChange(row)) && difference(leadingChange(row)) > 0);
  const rowName = (row: ChangeRow): string | undefined =>
    comparison.by === "stack" ? row.function : cellText(columns[0], row) || row.function;
  const worstName = worst && rowName(worst);
  return (
    <dl class="changes" aria-label="Totals">
      {namedTotals(comparison).map(([title, change]) => (
        <div key={title}>
          <dt>{title}</dt>
          <dd>
            <strong class={trendOf(change)}>{formatGrowth(change)}</strong>{" "}
            <span class="muted">
              {formatCount(change.before)} → {formatCount(change.after)}
              {isNoise(change) && ", within noise"}
            </span>
          </dd>
        </div>
      ))}
      <div class="grow">
        <dt>Grew most</dt>
        <dd>
          <strong>{worstName ?? "Nothing"}</strong>{" "}
          {worst && <span class="muted">{formatGrowth(leadingChange(worst))}</span>}
        </dd>
      </div>
    </dl>
  );
}

/** Returns where a cell links to: a binary to its functions, and a function to its lines or stacks. */
function viewOfCell({ by }: Comparison, key: string, row: ChangeRow): View | undefined {
  if (key === "binary" && row.binary) {
    return viewWith({ by: "function", search: exactSearch(row.binary), sort: undefined });
  }
  if (key !== "function" || by !== "function" || !row.function) return undefined;
  return viewWith({
    by: hasCapability("instructionCounts") ? "source" : "stack",
    search: exactSearch(row.function),
    sort: undefined,
  });
}

export function ComparisonView({
  comparison,
  controls,
}: {
  comparison: ComparisonResult;
  controls: JSX.Element;
}): JSX.Element {
  const { search, sort } = view.value;
  const { flame, unit, names, warnings } = comparison;
  const report = useMemo(() => changeReport(comparison), [comparison]);
  const rows = useMemo(() => searchAndSortRows(report, search, sort), [report, search, sort]);
  const columns = shownColumns(report.columns, !!comparison.total.execution);
  useSnapshotPart(() => ({ ...report, title: `From ${names.before} to ${names.after}`, columns, rows }));
  const table = rows.length ? (
    <LongTable
      label="Changes"
      columns={columns}
      length={rows.length}
      rowsAt={(first, count) => rows.slice(first, first + count)}
      sort={sort}
      linkOf={(key, row) => viewOfCell(comparison, key, row)}
      onSort={(next) => navigate(viewWith({ sort: next }))}
    />
  ) : (
    <EmptyState title="No row has that name.">Try a part of it.</EmptyState>
  );
  return (
    <>
      <Totals comparison={comparison} />
      <div class="toolbar">
        {controls}
        <SaveButtons name="Changes" tsv={() => tableText("tsv", report.columns, rows)} />
      </div>
      {flame ? <ChangeFlame flame={flame} unit={unit} /> : table}
      <div class="compare-notes" tabIndex={warnings.length ? 0 : undefined}>
        <Notes notes={report.notes} />
        {warnings.map(({ message, fix }) => (
          <p key={message} class="note warning">
            The second capture: <TextWithCode text={`${message} ${fix}`} />
          </p>
        ))}
      </div>
    </>
  );
}
