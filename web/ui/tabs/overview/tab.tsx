import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { BREAKDOWNS } from "../../../analyses/profile/breakdowns.ts";
import { binaryReport } from "../../../analyses/profile/columns.ts";
import { formatBytes, formatCount, formatDuration } from "../../../base/format.ts";
import { describeMachine, type Health } from "../../../engine/index.ts";
import { Link } from "../../components/links.tsx";
import { Pending } from "../../components/pending.tsx";
import { Findings, MissingBinaries } from "../../components/problems.tsx";
import { Cards, TableCard } from "../../components/table-card.tsx";
import { Card, Empty } from "../../components/text.tsx";
import type { SummaryResult } from "../../service/capture-service.ts";
import {
  hasCapability,
  isBusy,
  type OpenCapture,
  selectionResult,
  wholeResult,
} from "../../state/capture.ts";
import { filter, viewWith } from "../../state/view.ts";
import { SampleInsights, TraceInsights } from "./insights.tsx";

/** One card for each way to break the summary down, in two columns. */
function Breakdowns({ summary, binaries }: Pick<SummaryResult, "summary" | "binaries">): JSX.Element {
  const reports = useMemo(() => {
    // The last functions can have a row only because of their callees.
    const withOwnCounts = summary.functions.slice(
      0,
      summary.functions.findLastIndex(({ count }) => count) + 1,
    );
    return Object.values(BREAKDOWNS).map((breakdown) => {
      // Grouping all functions by binary would hold up the page, so the engine's worker has done it.
      if (breakdown === BREAKDOWNS.binary) return binaryReport(summary, binaries);
      return breakdown.report({ ...summary, functions: withOwnCounts });
    });
  }, [summary, binaries]);
  const countKeys = [summary.unit, summary.has.latency ? "execution_percent" : "percent"];
  const cards = Object.values(BREAKDOWNS).map((breakdown, n) => (
    <TableCard<unknown>
      key={breakdown.title}
      title={breakdown.title}
      report={reports[n]}
      keys={[...breakdown.nameKeys, ...countKeys]}
      samplesOf={(row) => breakdown.filterOf(row)}
    />
  ));
  const half = Math.floor(cards.length / 2);
  return (
    <>
      <div class="column">{cards.slice(0, half)}</div>
      <div class="column">{cards.slice(half)}</div>
    </>
  );
}

function Facts({ info, health }: { info: OpenCapture; health?: Health }): JSX.Element {
  const summary = wholeResult.value?.summary;
  const span = summary?.timeline?.axis === "time" ? summary.span : undefined;
  const found = [...(health?.binaries.values() ?? [])].filter(({ status }) => status === "found");
  const facts = [
    ["File", `${info.name}, ${formatBytes(info.size)}`],
    [
      "Trace",
      info.trace
        ? [
            info.traceName ?? info.trace,
            formatBytes(info.traceBytes),
            span && `over ${formatDuration(Number(span.until - span.from))}`,
          ]
            .filter(Boolean)
            .join(", ")
        : "None",
    ],
    ...describeMachine(info.machine),
    ["Note", info.bundle?.note],
    [
      "Records",
      Object.entries(info.records)
        .map(([type, count]) => `${type}\u00a0${formatCount(count)}`)
        .join(", "),
    ],
    [
      "Code",
      found
        .map(
          ({ name, matchedBy, stripped }) =>
            `${name} (matched by ${matchedBy}${stripped ? ", stripped" : ""})`,
        )
        .join(", "),
    ],
  ];
  return (
    <Card title="Capture" wide>
      <dl class="facts">
        {facts
          .filter(([, value]) => value)
          .map(([label, value]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
      </dl>
    </Card>
  );
}

export function OverviewTab({ info }: { info: OpenCapture }): JSX.Element {
  const [health, current] = [wholeResult.value?.health, selectionResult.value];
  const findings = health?.findings ?? info.findings;
  return (
    <Cards>
      {current?.insights.length ? <TraceInsights first={current.insights} /> : null}
      {hasCapability("latency") && current?.summary.count ? <SampleInsights /> : null}
      {health && <MissingBinaries health={health} needsCode={info.traceSource?.has.exactCounts ?? false} />}
      <Findings findings={findings.filter(({ severity }) => severity === "warning")} title="Problems" />
      {current?.summary.count ? <Breakdowns summary={current.summary} binaries={current.binaries} /> : null}
      {filter.value && current?.summary.count === 0 && !isBusy.value && (
        <div class="card wide">
          <Empty title="Nothing ran in this selection.">
            <Link to={viewWith({ filter: undefined })}>Clear the filters</Link>
          </Empty>
        </div>
      )}
      {filter.value && !current && !isBusy.value && (
        <div class="card wide">
          <Pending />
        </div>
      )}
      <Facts info={info} health={health} />
      <Findings findings={findings.filter(({ severity }) => severity === "note")} title="Good to know" />
    </Cards>
  );
}
