import { formatHex } from "../../base/format.ts";
import { ADDRESS, ASM, BINARY, FILE, FUNCTION, LINENO, SOURCE } from "../common/code-columns.ts";
import { column, type Column, field, ratio, type Report } from "../common/columns.ts";
import type { Branches, BranchRow, TargetRow } from "./query.ts";

function branchCounts({
  unit,
}: Branches): Record<"count" | "mispredicts", Column<Pick<BranchRow, "count" | "mispredicts">>[]> {
  if (unit === "instructions")
    return { count: [column(unit, "Executions", "count", (row) => row.count)], mispredicts: [] };
  return {
    count: [column(unit, "Samples", "samples", (row) => row.count)],
    mispredicts: [
      field("mispredicts", "Mispredicts", "samples"),
      column("mispredict_percent", "Mispredict rate", "percent", (row) =>
        ratio(100 * (row.mispredicts ?? 0), row.count),
      ),
    ],
  };
}

const BRANCH_PLACE = [ADDRESS, ASM, FUNCTION, BINARY, SOURCE];

export function branchReport(result: Branches): Report<BranchRow> {
  const { count, mispredicts } = branchCounts(result);
  return {
    columns: [
      ...BRANCH_PLACE,
      field("kind", "Kind", "text"),
      ...count,
      field("taken", "Taken", result.unit === "samples" ? "samples" : "count"),
      column("taken_percent", "Taken rate", "percent", (row) => ratio(100 * row.taken, row.count)),
      ...mispredicts,
      field("targets", "Targets", "id", "How many places an indirect branch went to"),
      FILE,
      LINENO,
    ],
    rows: result.branches,
  };
}

export function targetReport(result: Branches): Report<TargetRow> {
  const { count, mispredicts } = branchCounts(result);
  return {
    columns: [
      ...BRANCH_PLACE,
      {
        ...column("target_function", "Goes to", "text", ({ to }: TargetRow) => to.function),
        label: ({ to, function: own }) => (to.function === own ? formatHex(to.address) : to.function),
      },
      column("target", "Target", "hex", ({ to }) => to.address),
      ...count,
      column("percent", "Share", "percent", ({ share }) => 100 * share, "Of this branch's"),
      ...mispredicts,
    ],
    rows: result.targets,
  };
}
