/** Where data came from, and which data it was. */
import { compare, getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { type Level, LEVELS } from "../../core/enums.ts";
import {
  addSums,
  addToBucket,
  type Histogram,
  type Percentiles,
  percentilesOf,
  type Sums,
  toSums,
} from "../../core/sums.ts";
import {
  type AggregateRows,
  asRows,
  type DataName,
  heaviestFirst,
  nameData,
  type QueryContext,
  type ResolvedFilter,
  type SampleTotals,
} from "../../engine/index.ts";
import type { Totals } from "../common/sites.ts";
import { aggregateData, type DataOptions, DEFAULT_PAGE_SIZE } from "./data-pass.ts";

export interface LevelRow extends SampleTotals {
  level: Level;
  histograms: Record<"total" | "execution", Histogram>;
  percentiles: Record<"total" | "execution", Percentiles>;
}

interface Summed {
  count: number;
  sums: Sums;
}

export type DataRow = DataName & Summed;
export type PageRow = DataName &
  Summed & {
    page: bigint;
    pid: number;
    /** Whether other variables than `symbol` were accessed in it. */ several: boolean;
  };

/** Of loads. The nodes need the topology, and that of the memory also physical addresses. */
export interface NodeRow extends Summed {
  cpuNode?: number;
  memoryNode?: number;
  locality: "local" | "remote" | "unknown";
}

export const MEMORY_PARTS = ["latencies", "pages", "data", "nodes"] as const;

export interface Memory extends Totals {
  levels: LevelRow[];
  pages: PageRow[];
  /** Those with the most TLB walks. */
  walkedPages: PageRow[];
  pageSize: number;
  /** If pages were dropped to keep to the budget: about the most cycles that one lacks. */
  pageError?: number;
  data: DataRow[];
  mappings: DataRow[];
  nodes: NodeRow[];
}

export interface MemoryOptions extends DataOptions {
  parts?: (typeof MEMORY_PARTS)[number][];
  limit?: number;
}

function summed(values: Float64Array): Summed {
  const sums = toSums(values);
  return { count: sums.samples, sums };
}

function merged<Row extends Summed>(rows: Row[], keyOf: (row: Row) => unknown[]): Row[] {
  const groups = new Map<string, Row>();
  for (const row of rows) {
    const group = getOrAdd(groups, JSON.stringify(keyOf(row)), () => ({ ...row, count: 0, sums: toSums() }));
    group.count = addSums(group.sums, row.sums).samples;
  }
  return [...groups]
    .sort(([keyA, a], [keyB, b]) => heaviestFirst(a, b) || compare(keyA, keyB))
    .map(([, row]) => row);
}

function levelsOf(buckets: AggregateRows["latencies"][]): LevelRow[] {
  const rows = LEVELS.map((level) => ({
    level,
    count: 0,
    latency: 0,
    execution: 0,
    histograms: { total: new Map<number, number>(), execution: new Map<number, number>() },
  }));
  for (const { level, bucket, count, latency, executionCount, execution } of buckets) {
    const row = rows[level];
    row.count += count;
    row.latency += latency;
    row.execution += execution;
    addToBucket(row.histograms.total, bucket, count);
    addToBucket(row.histograms.execution, bucket, executionCount);
  }
  return [...rows.slice(1), rows[0]]
    .filter(({ count }) => count)
    .map((row) => ({
      ...row,
      percentiles: {
        total: percentilesOf(row.histograms.total),
        execution: percentilesOf(row.histograms.execution),
      },
    }));
}

/** Without the node of the memory, the data source still tells a remote load. */
function nodesOf({ recording: { topology } }: QueryContext, rows: AggregateRows["nodes"][]): NodeRow[] {
  const parts = rows.map(({ cpu, block, level, sums }): NodeRow => {
    const [cpuNode, memoryNode] = [topology.cpuNodes.get(cpu), topology.blockNodes.get(block)];
    if (cpuNode !== undefined && memoryNode !== undefined)
      return { ...summed(sums), cpuNode, memoryNode, locality: cpuNode === memoryNode ? "local" : "remote" };
    const source = LEVELS[level];
    return {
      ...summed(sums),
      cpuNode,
      locality: source === "remote" || source === "unknown" ? source : "local",
    };
  });
  return merged(parts, ({ cpuNode, memoryNode, locality }) => [cpuNode, memoryNode, locality]);
}

export async function memory(
  context: QueryContext,
  filter: ResolvedFilter,
  options: MemoryOptions,
  control: Control,
): Promise<Memory> {
  const { parts = [...MEMORY_PARTS], pageSize = DEFAULT_PAGE_SIZE, limit } = options;
  const {
    count,
    latency,
    execution,
    errors,
    latencies = [],
    pages = [],
    data = [],
    nodes = [],
  } = asRows(await aggregateData(context, filter, parts, options, control), parts);
  const pageRows = pages
    .map(({ page, pid, image, object, several, sums }) => ({
      page,
      pid,
      several: several === 1,
      ...nameData(context, image, object),
      ...summed(sums),
    }))
    .sort((a, b) => heaviestFirst(a, b) || compare(a.page, b.page) || a.pid - b.pid);
  const dataRows = data.map(({ image, object, sums }) => ({
    ...nameData(context, image, object),
    ...summed(sums),
  }));
  return {
    unit: "samples",
    count,
    latency,
    execution,
    levels: levelsOf(latencies),
    pages: pageRows.slice(0, limit),
    walkedPages: pageRows
      .filter(({ sums }) => sums.tlbWalks)
      .sort((a, b) => b.sums.tlbWalks - a.sums.tlbWalks)
      .slice(0, limit),
    pageSize,
    pageError: errors.pages,
    data: merged(dataRows, ({ symbol, mapping }) => [symbol, mapping]).slice(0, limit),
    mappings: merged(
      dataRows.map((row) => ({ ...row, symbol: undefined })),
      ({ mapping }) => [mapping],
    ),
    nodes: nodesOf(context, nodes),
  };
}
