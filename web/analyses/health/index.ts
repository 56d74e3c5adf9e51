// The analysis of the perf.data itself: its problems, where its gaps (the parts of the trace that could not
// be decoded) lie, and the machine that recorded it. This file declares its query for the list in
// web/analyses/index.ts.

import type { Analysis } from "../common/analysis.ts";
import { healthReport } from "./query.ts";

export const HEALTH = { queries: { healthReport: { run: healthReport } } } satisfies Analysis;
