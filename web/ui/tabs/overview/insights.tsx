import type { JSX } from "preact";
import { bestOf, type Evidence, type Insight } from "../../../analyses/common/insight.ts";
import { formatShare } from "../../../base/format.ts";
import type { View } from "../../../share/view.ts";
import { Link, viewOfCall, viewOfCode } from "../../components/links.tsx";
import { Notes, Pending } from "../../components/pending.tsx";
import { Prose } from "../../components/text.tsx";
import { hasCapability, isBusy, isSummarizing } from "../../state/capture.ts";
import { useQuery } from "../../state/query.ts";
import { view, viewOfTab, viewWithFilter } from "../../state/view.ts";

function viewOf(evidence: Evidence): View {
  if ("function" in evidence) return viewOfCode(evidence);
  if ("call" in evidence) return viewOfCall(evidence.call);
  if ("line" in evidence) return viewOfTab("sharing", { at: evidence.line });
  return "stack" in evidence
    ? viewOfTab("flame", { focus: evidence.stack })
    : viewWithFilter({ tids: [evidence.tid] });
}

export function InsightText({
  figure,
  text,
  advice,
}: {
  figure: string;
  text: string;
  advice?: string;
}): JSX.Element {
  return (
    <>
      <span class="figure">{figure}</span>{" "}
      <span>
        <Prose text={text} /> {advice && <span class="muted advice">{advice}</span>}
      </span>
    </>
  );
}

export function Insights({
  insights,
  caveats,
  otherwise,
}: {
  insights: Insight[];
  caveats?: string[];
  otherwise?: string;
}): JSX.Element {
  return (
    <section class="card insights wide" aria-label="Insights">
      {insights.map(({ share, figure = formatShare(share), text, advice, evidence }) => (
        <Link key={text} class="insight" to={viewOf(evidence)}>
          <InsightText figure={figure} text={text} advice={advice} />
        </Link>
      ))}
      {!insights.length && otherwise && <p class="note">{otherwise}</p>}
      <Notes notes={caveats} />
    </section>
  );
}

/** Those of the summary are there at once. Those that take a replay say more, and wait for the counts. */
export function TraceInsights({ first }: { first: Insight[] }): JSX.Element {
  const hasCalls = hasCapability("exactCounts");
  const later = useQuery("callInsights", { axis: view.value.axis }, hasCalls && !isSummarizing.value) ?? [];
  return <Insights insights={bestOf(first, hasCalls ? later : [])} />;
}

const ALL_WELL =
  "Nothing stands out: no DRAM or remote load, shared line, TLB walk, mispredict or atomic takes a notable share of the execution latency.";

export function SampleInsights(): JSX.Element {
  const diagnosis = useQuery("diagnose", { lineSize: view.value.lineSize }, !isSummarizing.value);
  if (!diagnosis && isBusy.value) return <Insights insights={[]} otherwise="Looking for what is slow…" />;
  if (!diagnosis) {
    return (
      <section class="card wide" aria-label="Insights">
        <Pending />
      </section>
    );
  }
  return <Insights {...diagnosis} otherwise={diagnosis.caveats.length ? "No insights." : ALL_WELL} />;
}
