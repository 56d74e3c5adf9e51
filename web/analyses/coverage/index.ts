// The analysis of code coverage: which functions, lines and branch outcomes a trace shows.
// This file declares its queries, with the capabilities that they need of a capture, and its keys of `report --by`.

import { type Analysis, reportOfQuery } from "../common/analysis.ts";
import { fileCoverageReport, functionCoverageReport } from "./columns.ts";
import { lineCounts } from "./line-counts.ts";
import { coverage } from "./query.ts";

const queries = {
  coverage: { needs: "exactCounts", run: coverage },
  lineCounts: { needs: "exactCounts", run: lineCounts },
} satisfies Analysis["queries"];

export const COVERAGE = {
  queries,
  reports: {
    coverage: reportOfQuery(queries.coverage, functionCoverageReport),
    "file-coverage": reportOfQuery(queries.coverage, fileCoverageReport),
  },
} satisfies Analysis;
