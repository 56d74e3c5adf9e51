// The analysis that lists a function's instructions and source lines with their counts.
// This file declares its queries, each with the capability that it needs of a capture, for web/analyses/index.ts.

import type { Analysis } from "../common/analysis.ts";
import { annotate } from "./query.ts";

const queries = {
  annotate: { needs: "instructionCounts", run: annotate },
} satisfies Analysis["queries"];

export const ANNOTATE = { queries } satisfies Analysis;
