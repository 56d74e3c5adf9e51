// The analysis that ranks source lines and instructions by their counts.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "instructionCounts" is counts for single instructions, as instruction
// trace and SPE have. The keys of `reports` are the values of `sightline report --by`.

import { type Analysis, reportOfQuery } from "../common/analysis.ts";
import { instructionReport, sourceReport } from "./columns.ts";
import { costs } from "./costs.ts";
import { hotCode } from "./query.ts";

const queries = {
  costs: { needs: "instructionCounts", run: costs },
  hotCode: { needs: "instructionCounts", run: hotCode },
} satisfies Analysis["queries"];

export const HOT_CODE = {
  queries,
  reports: {
    source: reportOfQuery(queries.hotCode, sourceReport, ({ maxRows }) => ({
      only: "lines" as const,
      limit: maxRows,
    })),
    instruction: reportOfQuery(queries.hotCode, instructionReport, ({ maxRows }) => ({
      only: "instructions" as const,
      limit: maxRows,
    })),
  },
} satisfies Analysis;
