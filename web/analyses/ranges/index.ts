// The analysis that lists the address ranges that ran, each thread's in order.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "exactCounts" is every executed instruction, as instruction trace has.
// `subject` names the result in the message that refuses any other perf.data.

import type { Analysis } from "../common/analysis.ts";
import { streamRanges } from "./query.ts";

export const RANGES = {
  queries: { ranges: { needs: "exactCounts", subject: "Executed ranges", run: streamRanges } },
} satisfies Analysis;
