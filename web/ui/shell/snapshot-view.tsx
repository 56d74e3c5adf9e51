import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { decodeSnapshot, type Snapshot } from "../../share/snapshot/format.ts";
import { reportOf, treeOf } from "../../share/snapshot/show.ts";
import { Cards, TableCard } from "../components/table-card.tsx";
import { Empty } from "../components/text.tsx";
import { reportError } from "../state/notices.ts";
import { FlameExplorer } from "../tabs/flame/tab.tsx";
import { InsightText } from "../tabs/overview/insights.tsx";

/** A single table has the page to itself. */
const [ROWS_OF_ONE, ROWS_OF_MANY, MANY] = [400, 12, 3];

function Contents({
  snapshot: { title, about, insights, tables, flame, omitted },
}: {
  snapshot: Snapshot;
}): JSX.Element {
  const reports = useMemo(() => tables.map(reportOf), [tables]);
  const tree = useMemo(() => flame && treeOf(flame), [flame]);
  return (
    <Cards>
      <div class="wide snapshot-head">
        <h1>
          {title} <span class="badge">Snapshot</span>
        </h1>
        <p>{about.join(" · ")}</p>
        <p class="muted">Left out: {omitted.join("; ")}. For all of it, ask the sender for a bundle.</p>
      </div>
      {insights.length > 0 && (
        <section class="card insights wide" aria-label="Insights">
          {insights.map((insight, n) => (
            <p key={n} class="insight">
              <InsightText {...insight} />
            </p>
          ))}
        </section>
      )}
      {tree && (
        <section class="card wide snapshot-flame" aria-label="Flame graph">
          <FlameExplorer tree={tree} inverted={!!flame?.inverted} isTurning={false} />
        </section>
      )}
      {reports.map((report, n) => (
        <TableCard
          key={n}
          title={tables[n].title}
          report={report}
          rows={tables.length < MANY ? ROWS_OF_ONE : ROWS_OF_MANY}
          wide
        />
      ))}
    </Cards>
  );
}

export function SnapshotView({ text }: { text: string }): JSX.Element | null {
  const [snapshot, setSnapshot] = useState<Snapshot | "refused">();
  useEffect(() => {
    decodeSnapshot(text).then(setSnapshot, (error: unknown) => {
      reportError(error);
      setSnapshot("refused");
    });
  }, [text]);
  if (snapshot === "refused")
    return (
      <Empty title="This snapshot cannot be shown.">The Sightline button leads to the first screen.</Empty>
    );
  return snapshot ? (
    <div class="workspace snapshot">
      <Contents snapshot={snapshot} />
    </div>
  ) : null;
}
