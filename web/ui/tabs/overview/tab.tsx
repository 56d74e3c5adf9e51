// The Overview tab, which a capture (a perf.data) opens on. From the top, it shows insights (advice about the
// program), the capture's problems, the selection's counts broken down in several ways, and facts about the
// file. The selection is the part of the capture that passes the page's filter. The selection's summary is
// its counts by function, process, thread and CPU. `health` has the problems of the whole capture, and says
// which binaries were found.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { BREAKDOWNS } from "../../../analyses/profile/breakdowns.ts";
import { binaryReport } from "../../../analyses/profile/columns.ts";
import { NothingInSelection, Pending } from "../../components/pending.tsx";
import { Findings, MissingBinaries } from "../../components/problems.tsx";
import { Cards, TableCard } from "../../components/table-card.tsx";
import type { SummaryResult } from "../../service/query-methods.ts";
import {
  hasCapability,
  isBusy,
  type OpenCapture,
  selectionResult,
  wholeResult,
} from "../../state/capture.ts";
import { filter } from "../../state/view.ts";
import { CaptureFacts } from "./capture-facts.tsx";
import { SampleInsights, TraceInsights } from "./insights.tsx";

/** One card for each way to break the summary down, in two columns. */
function Breakdowns({ summary, binaries }: Pick<SummaryResult, "summary" | "binaries">): JSX.Element {
  const reports = useMemo(() => {
    // The functions come costliest first. The last functions may have no count of their own, and be listed
    // only because their callees have a count. Those functions are cut off.
    const lastWithOwnCount = summary.functions.findLastIndex(({ count }) => count);
    const withOwnCounts = summary.functions.slice(0, lastWithOwnCount + 1);
    return Object.values(BREAKDOWNS).map((breakdown) => {
      // Grouping all functions by binary would hold up the page, so a Web Worker has made `binaries`.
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
      sampleFilterOf={(row) => breakdown.filterOf(row)}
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

export function OverviewTab({ info }: { info: OpenCapture }): JSX.Element {
  const health = wholeResult.value?.health;
  const result = selectionResult.value;
  // Findings are the capture's problems. Until decoding has begun, there are only the findings from opening
  // the file.
  const findings = health?.findings ?? info.findings;
  const warnings = findings.filter(({ severity }) => severity === "warning");
  const notes = findings.filter(({ severity }) => severity === "note");
  // Instruction trace, which is the data with exact counts, cannot be decoded without the binaries' code.
  const needsCode = info.traceSource?.has.exactCounts ?? false;
  return (
    <Cards>
      {result?.insights.length ? <TraceInsights fromSummary={result.insights} /> : null}
      {hasCapability("latency") && result?.summary.count ? <SampleInsights /> : null}
      {health && <MissingBinaries health={health} needsCode={needsCode} />}
      <Findings findings={warnings} title="Problems" />
      {result?.summary.count ? <Breakdowns summary={result.summary} binaries={result.binaries} /> : null}
      {filter.value && result?.summary.count === 0 && !isBusy.value && (
        <div class="card wide">
          <NothingInSelection />
        </div>
      )}
      {filter.value && !result && !isBusy.value && (
        <div class="card wide">
          <Pending />
        </div>
      )}
      <CaptureFacts info={info} health={health} />
      <Findings findings={notes} title="Good to know" />
    </Cards>
  );
}
