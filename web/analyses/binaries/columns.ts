// The table of the files that a capture maps as code: whether each was found, what it contains, and how much of the
// capture cannot be read without it. The page's Binaries tab and the command line show it.

import { column, field, hiddenInTerminal, type Report } from "../common/columns.ts";
import type { Binaries, BinaryRow } from "./query.ts";

const STATUS_LABELS = { found: "Found", missing: "Not found", mismatch: "Refused", none: "No file" };

export function binariesReport({ unit, has, rows }: Binaries): Report<BinaryRow> {
  const aboutWaiting = has.exactCounts
    ? "How often the trace entered it and was lost"
    : "Its samples that have no names";
  return {
    columns: [
      {
        ...column<BinaryRow>("path", "Path", "text", ({ path, name, pid }) =>
          pid === undefined ? path : `${name} of ${pid}`,
        ),
        longTextWidth: 24,
      },
      { ...field<BinaryRow>("status", "Status", "text"), label: ({ status }) => STATUS_LABELS[status] },
      column("offers", "Offers", "text", ({ offers }) => offers.join(", ")),
      field("waiting", "Waiting", "count", aboutWaiting),
      column(unit, has.exactCounts ? "Instructions" : "Samples", "count", ({ count }) => count),
      { ...column<BinaryRow>("from", "From", "text", ({ file }) => file), longTextWidth: 24 },
      hiddenInTerminal(column("build_id", "Build ID", "text", ({ buildId }) => buildId)),
      hiddenInTerminal(
        column("refused_build_id", "Refused build ID", "text", (row) =>
          row.status === "mismatch" ? row.fileBuildId : undefined,
        ),
      ),
    ],
    rows,
  };
}
