import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { cellText } from "../../../analyses/common/columns.ts";
import {
  type ChangeRow,
  type Comparison,
  difference,
  formatGrowth,
  isChanged,
  isNoise,
  leading,
  totalsOf,
  trendOf,
} from "../../../analyses/compare/change.ts";
import { changeReport } from "../../../analyses/compare/columns.ts";
import { formatCount } from "../../../base/format.ts";
import { tableText } from "../../../export/text-tables.ts";
import type { View } from "../../../share/view.ts";
import { LongTable } from "../../components/long-table.tsx";
import { Notes } from "../../components/pending.tsx";
import { arrangeRows } from "../../components/report-rows.ts";
import { exactSearch } from "../../components/search.ts";
import { Empty, Prose } from "../../components/text.tsx";
import { SaveButtons } from "../../components/toolbar.tsx";
import type { ComparisonResult } from "../../service/page-service.ts";
import { hasCapability } from "../../state/capture.ts";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";
import { viewWith, navigate, view } from "../../state/view.ts";
import { ChangeFlame } from "./flame.tsx";

/** Copies have them too. */
const HIDDEN = /^(file|lineno|latency_.*|execution_change)$/;
/** They come after those of execution latency, by which samples are ranked. */
const OF_COUNT = ["before", "after", "change", "percent", "noise"];

function Totals({ comparison }: { comparison: Comparison }): JSX.Element {
  const { columns, rows } = changeReport(comparison);
  const worst = rows.find((row) => isChanged(leading(row)) && difference(leading(row)) > 0);
  const name =
    worst && (comparison.by === "stack" ? worst.function : cellText(columns[0], worst) || worst.function);
  return (
    <dl class="changes" aria-label="Totals">
      {totalsOf(comparison).map(([what, change]) => (
        <div key={what}>
          <dt>{what}</dt>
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
          <strong>{name ?? "Nothing"}</strong>{" "}
          {worst && <span class="muted">{formatGrowth(leading(worst))}</span>}
        </dd>
      </div>
    </dl>
  );
}

/** A function leads to its lines, and a binary to its functions. */
function linkOf({ by }: Comparison, key: string, row: ChangeRow): View | undefined {
  if (key === "binary" && row.binary)
    return viewWith({ by: "function", search: exactSearch(row.binary), sort: undefined });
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
  const rows = useMemo(() => arrangeRows(report, search, sort), [report, search, sort]);
  const columns = report.columns
    .filter(({ key }) => !HIDDEN.test(key) && (key !== "change" || !comparison.total.execution))
    .sort((a, b) => Number(OF_COUNT.includes(a.key)) - Number(OF_COUNT.includes(b.key)));
  useSnapshotPart(() => ({ ...report, title: `From ${names.before} to ${names.after}`, columns, rows }));
  return (
    <>
      <Totals comparison={comparison} />
      <div class="toolbar">
        {controls}
        <SaveButtons name="Changes" tsv={() => tableText("tsv", report.columns, rows)} />
      </div>
      {flame ? (
        <ChangeFlame flame={flame} unit={unit} />
      ) : rows.length ? (
        <LongTable
          label="Changes"
          columns={columns}
          length={rows.length}
          rowsAt={(first, count) => rows.slice(first, first + count)}
          sort={sort}
          linkOf={(key, row) => linkOf(comparison, key, row)}
          onSort={(next) => navigate(viewWith({ sort: next }))}
        />
      ) : (
        <Empty title="No row has that name.">Try a part of it.</Empty>
      )}
      <div class="compare-notes" tabIndex={warnings.length ? 0 : undefined}>
        <Notes notes={report.notes} />
        {warnings.map(({ message, fix }) => (
          <p key={message} class="note warning">
            The second capture: <Prose text={`${message} ${fix}`} />
          </p>
        ))}
      </div>
    </>
  );
}
