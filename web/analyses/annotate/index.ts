// The analysis that lists a function's instructions and source lines with their counts.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "instructionCounts" is counts for single instructions, as instruction
// trace and SPE have.

import type { Analysis } from "../common/analysis.ts";
import { annotate } from "./query.ts";

export const ANNOTATE = {
  queries: { annotate: { needs: "instructionCounts", run: annotate } },
} satisfies Analysis;
