import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { branchReport, targetReport } from "../../../analyses/branches/columns.ts";
import { filterOfCode } from "../../components/links.tsx";
import { Pending } from "../../components/pending.tsx";
import { REQUESTED_ROWS, truncationNotes } from "../../components/report-rows.ts";
import { Cards, TableCard } from "../../components/table-card.tsx";
import { Empty } from "../../components/text.tsx";
import { useQuery } from "../../state/query.ts";

const COMMON = ["address", "function", "source", "samples", "instructions"];

export function BranchesTab(): JSX.Element {
  const result = useQuery("branches", { limit: REQUESTED_ROWS });
  const reports = useMemo(
    () =>
      result && {
        branches: truncationNotes(branchReport(result)),
        targets: truncationNotes(targetReport(result)),
      },
    [result],
  );
  if (!reports) return <Pending />;
  if (!reports.branches.rows.length)
    return (
      <Empty title="The selection has no branches.">
        Remove a filter, or record without one on the type of operation.
      </Empty>
    );
  return (
    <Cards>
      <TableCard
        title="Branches"
        wide
        rows={12}
        report={reports.branches}
        keys={[...COMMON, "kind", "taken_percent", "mispredicts", "mispredict_percent"]}
        samplesOf={filterOfCode}
      />
      {reports.targets.rows.length > 0 ? (
        <TableCard
          title="Targets of indirect branches"
          wide
          report={reports.targets}
          keys={[...COMMON, "target_function", "percent", "mispredicts"]}
          samplesOf={filterOfCode}
        />
      ) : (
        <p class="wide muted">
          {reports.branches.rows.some(({ kind }) => kind.startsWith("indirect"))
            ? "The capture does not say where these indirect branches went."
            : "None of these is an indirect jump or call. Returns are not listed by target."}
        </p>
      )}
    </Cards>
  );
}
