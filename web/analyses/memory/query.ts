// Adds up the loads and stores that SPE sampled: by the memory level that served them, and by the page,
// variable, mapping and NUMA node that they accessed. "Execution latency" is the cycles from an operation's
// issue to its completion, and the lists of pages, variables, mappings and nodes have the row with the most
// of it first.
//
// In the rows that the C++ core returns, `image` is the ID of a mapping or binary, `object` is the index of a
// variable in that, and `block` is a block of physical memory, which lies on one NUMA node.

import { compare, getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { MEMORY_LEVELS, type MemoryLevel } from "../../core/enums.ts";
import type { AggregateRows } from "../../core/module.ts";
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
  asRows,
  type DataName,
  heaviestFirst,
  nameData,
  type QueryContext,
  type ResolvedFilter,
  type SampleTotals,
} from "../../engine/index.ts";
import { type Totals, totalsOfPass } from "../common/totals.ts";
import { aggregateData, type DataOptions, DEFAULT_PAGE_SIZE } from "./data-pass.ts";

/** The loads that one memory level served. */
export interface LevelRow extends SampleTotals {
  level: MemoryLevel;
  histograms: Record<"total" | "execution", Histogram>;
  percentiles: Record<"total" | "execution", Percentiles>;
}

interface SummedSamples {
  count: number;
  sums: Sums;
}

/** The accesses to one variable or one mapping. */
export type DataRow = DataName & SummedSamples;

export interface PageRow extends DataRow {
  /** The virtual address of the page. */
  page: bigint;
  pid: number;
  /** Whether other variables than `symbol` were accessed in the page. */
  hasSeveralVariables: boolean;
}

/** The loads by the CPUs of one NUMA node from the memory of one node. */
export interface NodeRow extends SummedSamples {
  /** This needs the machine's topology in the capture. */
  cpuNode?: number;
  /** This needs the topology and physical addresses. */
  memoryNode?: number;
  locality: "local" | "remote" | "unknown";
}

export interface Memory extends Totals {
  levels: LevelRow[];
  pages: PageRow[];
  /** The pages that had TLB walks, the one with the most first. */
  walkedPages: PageRow[];
  pageSize: number;
  /**
   * If the C++ core dropped cheap pages to stay within its memory budget, this is about the most cycles that
   * one lacks.
   */
  maxMissingPageCycles?: number;
  /** The variables. What lies in no variable has one row for each mapping. */
  variables: DataRow[];
  mappings: DataRow[];
  nodes: NodeRow[];
}

const ALL_PARTS = ["latencies", "pages", "data", "nodes"] as const;

export interface MemoryOptions extends DataOptions {
  /** The core's tables to fill, all by default. The lists that are made from the others stay empty. */
  parts?: (typeof ALL_PARTS)[number][];
  /** The most rows in the lists of pages and of variables. */
  limit?: number;
}

function toSummedSamples(values: Float64Array): SummedSamples {
  const sums = toSums(values);
  return { count: sums.samples, sums };
}

/** Adds up the rows that have the same key, and puts the heaviest first. */
function mergeRows<Row extends SummedSamples>(rows: Row[], getKey: (row: Row) => unknown[]): Row[] {
  const groups = new Map<string, Row>();
  for (const row of rows) {
    const group = getOrAdd(groups, JSON.stringify(getKey(row)), () => ({ ...row, count: 0, sums: toSums() }));
    addSums(group.sums, row.sums);
    group.count = group.sums.samples;
  }
  return [...groups]
    .sort(([keyA, a], [keyB, b]) => heaviestFirst(a, b) || compare(keyA, keyB))
    .map(([, row]) => row);
}

/** Returns the levels that served any load, from the nearest to the farthest, and the unknown level last. */
function toLevelRows(buckets: AggregateRows["latencies"][]): LevelRow[] {
  const rows = MEMORY_LEVELS.map((level) => ({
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
  const [unknownLevel, ...knownLevels] = rows;
  return [...knownLevels, unknownLevel]
    .filter(({ count }) => count)
    .map((row) => {
      const { total, execution } = row.histograms;
      return { ...row, percentiles: { total: percentilesOf(total), execution: percentilesOf(execution) } };
    });
}

function toNodeRow(
  { recording }: QueryContext,
  { cpu, block, level, sums }: AggregateRows["nodes"],
): NodeRow {
  const samples = toSummedSamples(sums);
  const cpuNode = recording.topology.cpuNodes.get(cpu);
  const memoryNode = recording.topology.blockNodes.get(block);
  if (cpuNode !== undefined && memoryNode !== undefined) {
    return { ...samples, cpuNode, memoryNode, locality: cpuNode === memoryNode ? "local" : "remote" };
  }
  // Without both nodes, the sample's data source still tells a remote load from a local one.
  const servedBy = MEMORY_LEVELS[level];
  return {
    ...samples,
    cpuNode,
    locality: servedBy === "remote" || servedBy === "unknown" ? servedBy : "local",
  };
}

function toPageRow(
  context: QueryContext,
  { page, pid, image, object, hasSeveralObjects, sums }: AggregateRows["pages"],
): PageRow {
  return {
    page,
    pid,
    hasSeveralVariables: hasSeveralObjects === 1,
    ...nameData(context, image, object),
    ...toSummedSamples(sums),
  };
}

function toDataRow(context: QueryContext, { image, object, sums }: AggregateRows["data"]): DataRow {
  return { ...nameData(context, image, object), ...toSummedSamples(sums) };
}

export async function memory(
  context: QueryContext,
  filter: ResolvedFilter,
  options: MemoryOptions,
  control: Control,
): Promise<Memory> {
  const { parts = [...ALL_PARTS], pageSize = DEFAULT_PAGE_SIZE, limit } = options;
  const pass = await aggregateData(context, filter, parts, options, control);
  const { errors, latencies = [], pages = [], data = [], nodes = [] } = asRows(pass, parts);

  const pageRows = pages
    .map((row) => toPageRow(context, row))
    .sort((a, b) => heaviestFirst(a, b) || compare(a.page, b.page) || a.pid - b.pid);
  const walkedPages = pageRows
    .filter(({ sums }) => sums.tlbWalks)
    .sort((a, b) => b.sums.tlbWalks - a.sums.tlbWalks);
  const dataRows = data.map((row) => toDataRow(context, row));
  const mappingRows = dataRows.map((row) => ({ ...row, symbol: undefined }));
  const nodeRows = nodes.map((row) => toNodeRow(context, row));
  return {
    ...totalsOfPass(context, pass),
    levels: toLevelRows(latencies),
    pages: pageRows.slice(0, limit),
    walkedPages: walkedPages.slice(0, limit),
    pageSize,
    maxMissingPageCycles: errors.pages,
    variables: mergeRows(dataRows, ({ symbol, mapping }) => [symbol, mapping]).slice(0, limit),
    mappings: mergeRows(mappingRows, ({ mapping }) => [mapping]),
    nodes: mergeRows(nodeRows, ({ cpuNode, memoryNode, locality }) => [cpuNode, memoryNode, locality]),
  };
}
