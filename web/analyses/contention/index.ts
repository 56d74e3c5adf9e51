// The analysis of cache lines that move between cores, through true or false sharing.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "dataAddresses" is the data addresses of SPE samples.

import type { Analysis } from "../common/analysis.ts";
import { sharing } from "./query.ts";

export const CONTENTION = {
  queries: { sharing: { needs: "dataAddresses", run: sharing } },
} satisfies Analysis;
