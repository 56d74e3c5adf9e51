import { annotate } from "./annotate/query.ts";
import { binaries } from "./binaries/query.ts";
import { branches } from "./branches/query.ts";
import { allCalls, callSlices } from "./calls/call-slices.ts";
import { chart, chartPlan } from "./calls/chart.ts";
import { durationHistogram, listCalls } from "./calls/duration-histogram.ts";
import { explain } from "./calls/explain.ts";
import { functionTimes } from "./calls/function-times.ts";
import { callInsights } from "./calls/insights.ts";
import { listing } from "./calls/listing.ts";
import { firstExecution, step } from "./calls/steps.ts";
import { sharing } from "./contention/query.ts";
import { edges } from "./control-flow/edges.ts";
import { controlFlow } from "./control-flow/query.ts";
import { lineCounts } from "./coverage/line-counts.ts";
import { coverage } from "./coverage/query.ts";
import { healthReport } from "./health/query.ts";
import { costs } from "./hot-code/costs.ts";
import { hotCode } from "./hot-code/query.ts";
import { cacheLines } from "./memory/cache-lines.ts";
import { heatMap } from "./memory/heat-map.ts";
import { memory } from "./memory/query.ts";
import { operations } from "./operations/query.ts";
import { findPacket, packets } from "./packets/browse.ts";
import { decodedAt, packetOfStep } from "./packets/links.ts";
import { diagnose } from "./sample-insights/query.ts";

const OF_ANY_CAPTURE = { binaries, healthReport, findPacket, packets };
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
  callSlices,
  durationHistogram,
  step,
};

/** Each takes the context, a filter, its own options and a control, and gives plain data. Only `allCalls` and `callSlices` stream. */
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
