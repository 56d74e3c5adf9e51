// The analysis that says in a few sentences where the latency of SPE samples comes from, and what to try.
import type { Analysis } from "../common/analysis.ts";
import { diagnose } from "./query.ts";

const queries = {
  diagnose: { needs: "latency", cacheAs: "diagnose", run: diagnose },
} satisfies Analysis["queries"];

export const SAMPLE_INSIGHTS = { queries } satisfies Analysis;
