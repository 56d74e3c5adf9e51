// The analysis of the capture itself: its problems, where its gaps (the parts of the trace that could not be
// decoded) lie, and the machine that recorded it.
// This file declares its query for the list in web/analyses/index.ts.

import type { Analysis } from "../common/analysis.ts";
import { healthReport } from "./query.ts";

const queries = {
  healthReport: { run: healthReport },
} satisfies Analysis["queries"];

export const HEALTH = { queries } satisfies Analysis;
