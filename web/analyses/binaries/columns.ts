// The table of the files that a capture (a perf.data) maps as code: whether each file was found, what it
// contains, and how much of the capture cannot be read without it. The web page's Binaries tab and the
// command line show the table.

import { appended, column, field, hiddenInTerminal, type Report } from "../common/columns.ts";
import type { Binaries, BinaryRow } from "./query.ts";

/**
 * The result of the search for a file. With "missing", no file was found. With "mismatch", a file was found
 * but not used, because it has another build ID than perf recorded, or is unusable. With "none", the code is
 * in anonymous memory, so there is no file to find.
 */
const STATUS_LABELS = { found: "Found", missing: "Not found", mismatch: "Refused", none: "No file" };

const IN_STACKS = appended(
  field<BinaryRow>("total", "In stacks", "count", "The samples in it, and those in all that it calls"),
);

export function binariesReport({ unit, has, rows }: Binaries): Report<BinaryRow> {
  const isInstructionTrace = has.exactCounts;
  // "Waiting" is not time spent blocked. It is how much of the capture waits for the user to supply the file:
  // the samples that have no function name, or the times that the trace entered the file's code and could not
  // be followed. It is zero for a file that was found.
  const waitingDescription = isInstructionTrace
    ? "How often the trace entered it and was lost"
    : "Its samples that have no names";
  return {
    columns: [
      {
        // Only JIT code has a PID, because it belongs to one process. A file's row covers all processes.
        ...column<BinaryRow>("path", "Path", "text", ({ path, name, pid }) =>
          pid === undefined ? path : `${name} of ${pid}`,
        ),
        longTextWidth: 24,
      },
      { ...field<BinaryRow>("status", "Status", "text"), label: ({ status }) => STATUS_LABELS[status] },
      // What the files that were found contain: any of "code", "symbols" and "lines" (DWARF).
      column("offers", "Offers", "text", ({ offers }) => offers.join(", ")),
      field("waiting", "Waiting", "count", waitingDescription),
      // The first argument is the column's key in TSV, CSV and JSON. `unit` is "instructions" or "samples".
      column(unit, isInstructionTrace ? "Instructions" : "Samples", "count", ({ count }) => count),
      ...(has.periods ? [IN_STACKS] : []),
      // The file that was used or refused, as opposed to "Path", which is what perf recorded.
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
