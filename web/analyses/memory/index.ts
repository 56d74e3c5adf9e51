// The analysis of sampled loads and stores: by memory level, cache line, page, variable, mapping and NUMA node.
import { type Analysis, reportOfQuery } from "../common/analysis.ts";
import { cacheLines } from "./cache-lines.ts";
import {
  cacheLineReport,
  dataReport,
  levelReport,
  mappingReport,
  nodeReport,
  pageReport,
} from "./columns.ts";
import { heatMap } from "./heat-map.ts";
import { memory } from "./query.ts";

const queries = {
  cacheLines: { needs: "dataAddresses", run: cacheLines },
  heatMap: { needs: "dataAddresses", run: heatMap },
  memory: { needs: "dataAddresses", run: memory },
} satisfies Analysis["queries"];

export const MEMORY = {
  queries,
  reports: {
    level: reportOfQuery(queries.memory, levelReport, () => ({ parts: ["latencies" as const] })),
    cacheline: reportOfQuery(queries.cacheLines, cacheLineReport),
    page: reportOfQuery(
      queries.memory,
      (result) => pageReport(result),
      () => ({ parts: ["pages" as const] }),
    ),
    data: reportOfQuery(queries.memory, dataReport, () => ({ parts: ["data" as const] })),
    mapping: reportOfQuery(queries.memory, mappingReport, () => ({ parts: ["data" as const] })),
    node: reportOfQuery(queries.memory, nodeReport, () => ({ parts: ["nodes" as const] })),
  },
} satisfies Analysis;
