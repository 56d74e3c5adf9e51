// The panel under the Functions tab's table that lists the callers and callees of one function, with the
// calls, instructions and time of each. The figures come from instruction trace. The selection is the part of
// the trace that passes the page's filter.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { edgeReport } from "../../../analyses/calls/columns.ts";
import type { FunctionTimes } from "../../../analyses/calls/function-times.ts";
import type { View } from "../../../share/view.ts";
import { Link, viewOfAllCalls, viewOfCode } from "../../components/links.tsx";
import { TableCard } from "../../components/table-card.tsx";
import { viewWith, navigate } from "../../state/view.ts";

interface Props {
  /** The function. If it names no binary, the functions of that name in all binaries are meant. */
  subject: NonNullable<View["subject"]>;
  /** The call graph. Its `axis` is the unit of calls (time, cycles or instructions), and a column's key. */
  times: FunctionTimes;
}

const NO_ROWS = "The selection shows none.";

export function CallersAndCallees({ subject: { name, binary }, times }: Props): JSX.Element {
  const reports = useMemo(() => {
    // An edge of the call graph sums up the calls from one function to another.
    function reportWithSubjectAs(role: "caller" | "callee"): ReturnType<typeof edgeReport> {
      const edges = times.edges.filter(
        (edge) => edge[role] === name && (!binary || edge[`${role}Binary`] === binary),
      );
      return edgeReport({ ...times, edges });
    }
    return { callers: reportWithSubjectAs("callee"), callees: reportWithSubjectAs("caller") };
  }, [times, name, binary]);
  const countKeys = ["calls", "instructions", times.axis];
  return (
    <section class="callers-and-callees" aria-label="Callers and callees">
      <div class="toolbar">
        <h2 title={name}>{name}</h2>
        <Link to={viewOfAllCalls(name, binary)}>Every call</Link>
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
        <TableCard
          key={`to ${name}`}
          title="Callers"
          report={reports.callers}
          keys={["caller", ...countKeys]}
        >
          {!reports.callers.rows.length && <p class="note muted">{NO_ROWS}</p>}
        </TableCard>
        <TableCard
          key={`from ${name}`}
          title="Callees"
          report={reports.callees}
          keys={["callee", ...countKeys]}
        >
          {!reports.callees.rows.length && <p class="note muted">{NO_ROWS}</p>}
        </TableCard>
      </div>
    </section>
  );
}
