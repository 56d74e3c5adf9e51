// The analysis that counts executed ranges and branch edges, from which profiles for compilers are exported.
// This file declares its queries, each with the capability that it needs of a capture, for web/analyses/index.ts.

import type { Analysis } from "../common/analysis.ts";
import { edges } from "./edges.ts";
import { controlFlow } from "./query.ts";

const queries = {
  controlFlow: { needs: "branches", run: controlFlow },
  edges: { needs: "exactCounts", run: edges },
} satisfies Analysis["queries"];

export const CONTROL_FLOW = { queries } satisfies Analysis;
