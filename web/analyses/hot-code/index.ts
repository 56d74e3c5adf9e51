// The analysis that ranks source lines and instructions by their counts.
// This file declares its queries, with the capabilities that they need of a capture, and its keys of `report --by`.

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
