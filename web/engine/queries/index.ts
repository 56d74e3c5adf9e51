import { annotate } from "./annotate.ts";
import { branches } from "./branches.ts";
import { cacheLines } from "./cache-lines.ts";
import { heatMap } from "./heat-map.ts";
import { hotCode } from "./instructions.ts";
import { memory } from "./memory.ts";
import { operations } from "./operations.ts";
import { diagnose } from "./sample-insights.ts";
import { sharing } from "./sharing.ts";

const OF_BOTH = { annotate, branches, hotCode };

/** Each takes the context, a filter, its own options and a control, and gives plain data. */
export const QUERIES = { ...OF_BOTH, cacheLines, diagnose, heatMap, memory, operations, sharing };

export type QueryName = keyof typeof QUERIES;
export type QueryOptions<Name extends QueryName> = Parameters<(typeof QUERIES)[Name]>[2];
export type QueryResult<Name extends QueryName> = Awaited<ReturnType<(typeof QUERIES)[Name]>>;

export const needsSamples = (name: QueryName): boolean => !(name in OF_BOTH);
