import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { edgeReport } from "../../../analyses/calls/columns.ts";
import type { FunctionTimes } from "../../../analyses/calls/function-times.ts";
import type { View } from "../../../share/view.ts";
import { Link, viewOfCalls, viewOfCode } from "../../components/links.tsx";
import { TableCard } from "../../components/table-card.tsx";
import { viewWith, navigate } from "../../state/view.ts";

/** A function's callers and callees. */
export function Relatives({
  subject: { name, binary },
  times,
}: {
  subject: NonNullable<View["subject"]>;
  times: FunctionTimes;
}): JSX.Element {
  const reports = useMemo(() => {
    const report = (side: "caller" | "callee") =>
      edgeReport({
        ...times,
        edges: times.edges.filter(
          (edge) => edge[side] === name && (!binary || edge[`${side}Binary`] === binary),
        ),
      });
    return { callers: report("callee"), callees: report("caller") };
  }, [times, name, binary]);
  const none = (rows: unknown[]): JSX.Element | false =>
    !rows.length && <p class="note muted">The selection shows none.</p>;
  const counts = ["calls", "instructions", times.axis];
  return (
    <section class="relatives" aria-label="Callers and callees">
      <div class="toolbar">
        <h2 title={name}>{name}</h2>
        <Link to={viewOfCalls(name, binary)}>Every call</Link>
        <Link to={viewOfCode({ function: name })}>Annotate</Link>
        <span class="grow" />
        <button
          class="quiet"
          aria-label="Close the callers and callees"
          onClick={() => navigate(viewWith({ subject: undefined }))}
        >
          ×
        </button>
      </div>
      <div class="cards">
        <TableCard key={`to ${name}`} title="Callers" report={reports.callers} keys={["caller", ...counts]}>
          {none(reports.callers.rows)}
        </TableCard>
        <TableCard key={`from ${name}`} title="Callees" report={reports.callees} keys={["callee", ...counts]}>
          {none(reports.callees.rows)}
        </TableCard>
      </div>
    </section>
  );
}
