// The analysis of cache lines that move between cores, through true or false sharing.
// This file declares its queries, each with the capability that it needs of a capture, for web/analyses/index.ts.

import type { Analysis } from "../common/analysis.ts";
import { sharing } from "./query.ts";

const queries = {
  sharing: { needs: "dataAddresses", run: sharing },
} satisfies Analysis["queries"];

export const CONTENTION = { queries } satisfies Analysis;
