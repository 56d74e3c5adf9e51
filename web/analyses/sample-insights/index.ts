// The analysis that says in a few sentences where the latency of SPE samples comes from, and what to try.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "latency" is the latencies of SPE samples. With `cacheAs`, a query's
// latest results are kept under that name.

import type { Analysis } from "../common/analysis.ts";
import { diagnose } from "./query.ts";

export const SAMPLE_INSIGHTS = {
  queries: { diagnose: { needs: "latency", cacheAs: "diagnose", run: diagnose } },
} satisfies Analysis;
