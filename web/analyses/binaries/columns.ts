import { column, field, type Report } from "../common/columns.ts";
import type { Binaries, BinaryRow } from "./query.ts";

const STATUS = { found: "Found", missing: "Not found", mismatch: "Refused", none: "No file" };

export function binariesReport({ unit, rows }: Binaries): Report<BinaryRow> {
  const waiting =
    unit === "samples" ? "Its samples that have no names" : "How often the trace entered it and was lost";
  return {
    columns: [
      column("path", "Path", "text", ({ path, name, pid }) =>
        pid === undefined ? path : `${name} of ${pid}`,
      ),
      { ...field<BinaryRow>("status", "Status", "text"), label: ({ status }) => STATUS[status] },
      column("offers", "Offers", "text", ({ offers }) => offers.join(", ")),
      field("waiting", "Waiting", "count", waiting),
      column(unit, unit === "samples" ? "Samples" : "Instructions", "count", ({ count }) => count),
      column("from", "From", "text", ({ file }) => file),
      column("build_id", "Build ID", "text", ({ buildId }) => buildId),
      column("refused_build_id", "Refused build ID", "text", (row) =>
        row.status === "mismatch" ? row.fileBuildId : undefined,
      ),
    ],
    rows,
  };
}
