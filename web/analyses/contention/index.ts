// The analysis of cache lines that move between cores, through true or false sharing.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "dataSources" is samples that tell loads from stores.

import type { Analysis } from "../common/analysis.ts";
import { sharing } from "./query.ts";

export const CONTENTION = {
  queries: { sharing: { needs: "dataSources", run: sharing } },
} satisfies Analysis;
