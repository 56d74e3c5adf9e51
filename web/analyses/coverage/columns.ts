import { formatCount, plural } from "../../base/format.ts";
import { baseName } from "../../io/folders.ts";
import { BINARY, FUNCTION } from "../common/code-columns.ts";
import { column, type Column, field, ratio, type Report } from "../common/columns.ts";
import type { Coverage, Covered, FileCoverage, FunctionCoverage } from "./query.ts";

const COVERED: Column<Covered>[] = [
  field("linesRun", "Lines run", "count"),
  field("lines", "Lines", "count", "Those that have code"),
  column("lines_percent", "Line coverage", "percent", (row) => ratio(100 * row.linesRun, row.lines)),
  field("directionsRun", "Directions run", "count"),
  field("directions", "Directions", "count", "Two for each conditional branch"),
  column("directions_percent", "Branch coverage", "percent", (row) =>
    ratio(100 * row.directionsRun, row.directions),
  ),
];

export function fileCoverageReport({ files, notes }: Coverage): Report<FileCoverage> {
  return { columns: [field("file", "File", "text"), ...COVERED], rows: files, notes };
}

export function functionCoverageReport({ functions, notes }: Coverage): Report<FunctionCoverage> {
  return {
    columns: [
      FUNCTION,
      BINARY,
      { ...field<FunctionCoverage>("file", "File", "text"), label: ({ file = "" }) => baseName(file) },
      ...COVERED,
      field("instructionsRun", "Instructions run", "count"),
      field("instructions", "Instructions", "count"),
    ],
    rows: functions,
    notes,
  };
}

export function describeCoverage({ lines, linesRun, directions, directionsRun }: Covered): string {
  const parts = [
    lines && `${formatCount(linesRun)} of ${plural(lines, "line")}`,
    directions && `${formatCount(directionsRun)} of ${plural(directions, "branch direction")}`,
  ].filter(Boolean);
  return parts.length ? `${parts.join(" and ")} ran` : "no lines and no branches";
}
