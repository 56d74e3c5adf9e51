// The tables of the loads and stores that SPE sampled: `report --by` level, page, data, mapping, node and
// cacheline. The Memory tab shows the same tables. A level is the cache or memory that served a load, a page
// is a page of memory, and a node is a NUMA node.
//
// A row's `sums` are the totals over its samples. The execution latency is the cycles from issue to
// completion, and the total latency also has the wait to issue.

import { formatCount } from "../../base/format.ts";
import { MEMORY_LEVELS } from "../../core/enums.ts";
import type { Counted, DataName } from "../../engine/index.ts";
import {
  column,
  type Column,
  field,
  hiddenInTerminal,
  idColumn,
  idIfKnown,
  type Report,
} from "../common/columns.ts";
import {
  costColumns,
  flatCostColumns,
  MEMORY_LEVEL_NAMES,
  percentileColumns,
  sumColumn,
  SLOWEST_LEVEL_COLUMN,
} from "../common/cost-columns.ts";
import type { Totals } from "../common/totals.ts";
import type { CacheLine, CacheLines } from "./cache-lines.ts";
import type { DataRow, LevelRow, Memory, NodeRow, PageRow } from "./query.ts";

const SYMBOL: Column<Pick<DataName, "symbol">> = {
  ...field("symbol", "Variable", "text"),
  longTextWidth: 16,
  link: ({ symbol = "" }) => ({ to: "selection", filter: { data: [symbol] } }),
};
const MAPPING: Column<Pick<DataName, "mapping">> = {
  ...field("mapping", "Mapping", "text"),
  link: ({ mapping }) => ({ to: "selection", filter: { mappings: [mapping] } }),
};
const PID = idColumn<{ pid: number }>("pid", ({ pid }) => idIfKnown(pid));

/** Returns the cost columns of the tables of pages, variables and mappings. */
function accessColumns(totals: Totals): Column<Counted>[] {
  return [
    ...costColumns(totals),
    sumColumn("loads", "Loads"),
    sumColumn("stores", "Stores"),
    SLOWEST_LEVEL_COLUMN,
    sumColumn("tlbWalks", "TLB walks"),
    sumColumn("walkLatency", "Walk cycles"),
  ];
}

/**
 * Returns a warning if the C++ core dropped rows to stay within its memory budget. `what` names the rows.
 * `error` estimates the most cycles that a remaining row lacks, and is undefined if no row was dropped.
 */
export function droppedRowsNotes(what: string, error: number | undefined): string[] {
  if (error === undefined) return [];
  return [
    `This table is approximate: there are too many ${what} to keep, so the cheapest were dropped. A row can lack up to ${formatCount(error)} cycles. A narrower selection makes it exact.`,
  ];
}

function mappingNotes(rows: DataName[]): string[] {
  if (!rows.some(({ kind }) => kind === "unknown")) return [];
  return [
    "[unknown] is memory whose mapping was not recorded, such as the heap. `perf record -d` records those.",
  ];
}

function nodeNotes(rows: NodeRow[]): string[] {
  if (rows.every(({ memoryNode }) => memoryNode !== undefined)) return [];
  return [
    "Where the memory's node is empty, the data source tells local from remote. Nodes need the topology, and `pa_enable=1`.",
  ];
}

/** Makes the table of the memory levels that served loads, such as L1 and DRAM. */
export function levelReport(memory: Memory): Report<LevelRow> {
  const level: Column<LevelRow> = {
    ...field("level", "Level", "text"),
    label: (row) => MEMORY_LEVEL_NAMES[row.level],
  };
  return {
    columns: [
      level,
      ...flatCostColumns(memory),
      ...percentileColumns<LevelRow>("execution", (row) => row.percentiles.execution),
      ...percentileColumns<LevelRow>("total", (row) => row.percentiles.total),
    ],
    rows: memory.levels,
  };
}

/** Makes the table of pages. `rows` can be another ranking, such as that by TLB walks. */
export function pageReport(memory: Memory, rows = memory.pages): Report<PageRow> {
  return {
    columns: [
      { ...field("page", "Page", "hex"), linksToSamples: true },
      {
        ...SYMBOL,
        label: ({ symbol, hasSeveralVariables }) => `${symbol}${hasSeveralVariables ? " and others" : ""}`,
      },
      MAPPING,
      PID,
      ...accessColumns(memory),
    ],
    rows,
    notes: droppedRowsNotes("pages", memory.maxMissingPageCycles),
  };
}

/** Makes the table of variables. */
export function variableReport(memory: Memory): Report<DataRow> {
  return { columns: [SYMBOL, MAPPING, ...accessColumns(memory)], rows: memory.variables };
}

export function mappingReport(memory: Memory): Report<DataRow> {
  return {
    columns: [MAPPING, field("kind", "Kind", "text"), ...accessColumns(memory)],
    rows: memory.mappings,
    notes: mappingNotes(memory.mappings),
  };
}

/** Makes the table of the loads between each pair of NUMA nodes. */
export function nodeReport(memory: Memory): Report<NodeRow> {
  const fromMemory = column<NodeRow>(
    "from_memory",
    "From memory",
    "samples",
    ({ sums }) => sums.levels[MEMORY_LEVELS.indexOf("dram")] + sums.levels[MEMORY_LEVELS.indexOf("remote")],
    "Loads that DRAM or another socket served",
  );
  return {
    columns: [
      field("locality", "Locality", "text"),
      field("cpuNode", "CPU node", "id"),
      field("memoryNode", "Memory node", "id"),
      ...costColumns(memory),
      fromMemory,
    ],
    rows: memory.nodes,
    notes: nodeNotes(memory.nodes),
  };
}

export function cacheLineReport(result: CacheLines): Report<CacheLine> {
  return {
    columns: [
      { ...field("line", "Line", "hex"), linksToSamples: true },
      SYMBOL,
      {
        ...field("sharing", "Sharing", "text"),
        link: ({ line, sharing }) => (sharing === "none" ? undefined : { to: "contention", line }),
      },
      ...flatCostColumns(result),
      field("threads", "Threads", "id"),
      field("writes", "Writes", "samples"),
      field("peerLoads", "From a peer", "samples", "Loads that another core's cache served"),
      field("atomics", "Atomics", "samples"),
      MAPPING,
      PID,
      hiddenInTerminal(field("physical", "Physical", "hex")),
    ],
    rows: result.lines,
    notes: droppedRowsNotes("cache lines", result.maxMissingCycles),
  };
}
