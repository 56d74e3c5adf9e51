import { chart, chartPlan } from "../calls/chart.ts";
import { explain } from "../calls/explain.ts";
import { functionTimes } from "../calls/function-times.ts";
import { callInsights } from "../calls/insights.ts";
import { listing } from "../calls/listing.ts";
import { allCalls, slices } from "../calls/slices.ts";
import { listCalls, spread } from "../calls/spread.ts";
import { firstExecution, step } from "../calls/steps.ts";
import { checkup } from "../health/checkup.ts";
import { findPacket, packets } from "../packets/browse.ts";
import { decodedAt, packetOfStep } from "../packets/links.ts";
import { annotate } from "./annotate.ts";
import { binaries } from "./binaries.ts";
import { branches } from "./branches.ts";
import { cacheLines } from "./cache-lines.ts";
import { controlFlow } from "./control-flow.ts";
import { costs } from "./costs.ts";
import { coverage } from "./coverage.ts";
import { edges } from "./edges.ts";
import { heatMap } from "./heat-map.ts";
import { hotCode } from "./hot-code.ts";
import { lineCounts } from "./line-counts.ts";
import { memory } from "./memory.ts";
import { operations } from "./operations.ts";
import { diagnose } from "./sample-insights.ts";
import { sharing } from "./sharing.ts";

const OF_ANY_CAPTURE = { binaries, checkup, findPacket, packets };
const OF_SAMPLES = { cacheLines, diagnose, heatMap, memory, operations, sharing };
const OF_TRACE = {
  allCalls,
  callInsights,
  chart,
  chartPlan,
  coverage,
  edges,
  explain,
  firstExecution,
  functionTimes,
  lineCounts,
  listCalls,
  listing,
  packetOfStep,
  slices,
  spread,
  step,
};

/** Each takes the context, a filter, its own options and a control, and gives plain data. Only `allCalls` and `slices` stream. */
export const QUERIES = {
  annotate,
  branches,
  controlFlow,
  costs,
  decodedAt,
  hotCode,
  ...OF_ANY_CAPTURE,
  ...OF_SAMPLES,
  ...OF_TRACE,
};

export type QueryName = keyof typeof QUERIES;
export type QueryOptions<Name extends QueryName> = Parameters<(typeof QUERIES)[Name]>[2];
export type QueryResult<Name extends QueryName> = Awaited<ReturnType<(typeof QUERIES)[Name]>>;

export const needsTrace = (name: QueryName): boolean => !(name in OF_ANY_CAPTURE);
export const traceFor = (name: QueryName): "etm" | "spe" | undefined =>
  name in OF_SAMPLES ? "spe" : name in OF_TRACE ? "etm" : undefined;
