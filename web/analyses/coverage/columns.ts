// The tables of `report --by coverage` and `report --by file-coverage`: how many lines and branch outcomes of
// each function or source file ran in an instruction trace. The tables call the two outcomes of a conditional
// branch, taken and not taken, its directions.

import { formatCount, plural } from "../../base/format.ts";
import { baseName } from "../../io/folders.ts";
import { BINARY, FUNCTION } from "../common/code-columns.ts";
import { column, type Column, field, ratio, type Report } from "../common/columns.ts";
import type { Coverage, CoverageCounts, FileCoverage, FunctionCoverage } from "./query.ts";

const COVERAGE_COLUMNS: Column<CoverageCounts>[] = [
  field("linesRun", "Lines run", "count"),
  field("lines", "Lines", "count", "Those that have code"),
  column("lines_percent", "Line coverage", "percent", (row) => ratio(100 * row.linesRun, row.lines)),
  field("directionsRun", "Directions run", "count"),
  field("directions", "Directions", "count", "Two for each conditional branch"),
  column("directions_percent", "Branch coverage", "percent", (row) =>
    ratio(100 * row.directionsRun, row.directions),
  ),
];

const FILE: Column<{ file?: string }> = {
  ...field("file", "File", "text"),
  longTextWidth: 16,
  link: ({ file = "" }) => ({ to: "coverageOfFile", name: file }),
};

export function fileCoverageReport({ files, notes }: Coverage): Report<FileCoverage> {
  return { columns: [FILE, ...COVERAGE_COLUMNS], rows: files, notes };
}

export function functionCoverageReport({ functions, notes }: Coverage): Report<FunctionCoverage> {
  return {
    columns: [
      FUNCTION,
      BINARY,
      { ...FILE, isHiddenInTerminal: true, label: ({ file = "" }) => baseName(file) },
      ...COVERAGE_COLUMNS,
      field("instructionsRun", "Instructions run", "count"),
      field("instructions", "Instructions", "count"),
    ],
    rows: functions,
    notes,
  };
}

/** Returns a phrase such as "12 of 15 lines and 5 of 8 branch directions ran". */
export function describeCoverage({ lines, linesRun, directions, directionsRun }: CoverageCounts): string {
  const parts: string[] = [];
  if (lines) parts.push(`${formatCount(linesRun)} of ${plural(lines, "line")}`);
  if (directions) parts.push(`${formatCount(directionsRun)} of ${plural(directions, "branch direction")}`);
  return parts.length ? `${parts.join(" and ")} ran` : "no lines and no branches";
}
