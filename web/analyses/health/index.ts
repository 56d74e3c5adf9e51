// The analysis of the capture itself: its problems, where its gaps lie, and the machine that recorded it.
import type { Analysis } from "../common/analysis.ts";
import { healthReport } from "./query.ts";

const queries = {
  healthReport: { run: healthReport },
} satisfies Analysis["queries"];

export const HEALTH = { queries } satisfies Analysis;
