// The analysis that says in a few sentences where the latency of SPE samples comes from, and what to try.
// This file declares its queries, each with the capability that it needs of a capture, for web/analyses/index.ts.

import type { Analysis } from "../common/analysis.ts";
import { diagnose } from "./query.ts";

const queries = {
  diagnose: { needs: "latency", cacheAs: "diagnose", run: diagnose },
} satisfies Analysis["queries"];

export const SAMPLE_INSIGHTS = { queries } satisfies Analysis;
