// The analysis of several perf events side by side: their columns, the ratios between them, and the insights
// (sentences with advice) that follow. It has no report of its own, as other reports take in its columns.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "periods" is ordinary samples. With `cacheAs`, a query's latest results
// are kept under that name.

import type { Analysis } from "../common/analysis.ts";
import { counterInsights } from "./insights.ts";

export const COUNTERS = {
  queries: { counterInsights: { needs: "periods", cacheAs: "counterInsights", run: counterInsights } },
} satisfies Analysis;
