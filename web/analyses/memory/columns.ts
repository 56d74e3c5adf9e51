/** Tables of data, and of kinds of operation. */
import { formatCount } from "../../base/format.ts";
import { LEVELS } from "../../core/enums.ts";
import type { Counted, DataName } from "../../engine/index.ts";
import {
  column,
  type Column,
  costColumns,
  field,
  known,
  LEVEL_NAMES,
  type Report,
  sumColumn,
  WAITS_FOR,
} from "../common/columns.ts";
import { percentileColumns, plainCosts } from "../common/cost-columns.ts";
import type { Totals } from "../common/sites.ts";
import type { CacheLine, CacheLines } from "./cache-lines.ts";
import type { DataRow, LevelRow, Memory, NodeRow, PageRow } from "./query.ts";

const SYMBOL = field<Pick<DataName, "symbol">>("symbol", "Variable", "text");
const MAPPING = field<Pick<DataName, "mapping">>("mapping", "Mapping", "text");
const PID = column<{ pid: number }>("pid", "PID", "id", ({ pid }) => known(pid));

function accessColumns(totals: Totals): Column<Counted>[] {
  return [
    ...costColumns(totals),
    sumColumn("loads", "Loads"),
    sumColumn("stores", "Stores"),
    WAITS_FOR,
    sumColumn("tlbWalks", "TLB walks"),
    sumColumn("walkLatency", "Walk cycles"),
  ];
}

export function budgetNotes(what: string, error: number | undefined): string[] {
  if (error === undefined) return [];
  return [
    `This table is approximate: there are too many ${what} to keep, so the cheapest were dropped. A row can lack up to ${formatCount(error)} cycles. A narrower selection makes it exact.`,
  ];
}

function mappingNotes(rows: DataName[]): string[] {
  return rows.some(({ kind }) => kind === "unknown")
    ? [
        "[unknown] is memory whose mapping was not recorded, such as the heap. `perf record -d` records those.",
      ]
    : [];
}

export function levelReport(memory: Memory): Report<LevelRow> {
  const level: Column<LevelRow> = {
    ...field("level", "Level", "text"),
    label: (row) => LEVEL_NAMES[row.level],
  };
  return {
    columns: [
      level,
      ...plainCosts(memory),
      ...percentileColumns<LevelRow>("execution", (row) => row.percentiles.execution),
      ...percentileColumns<LevelRow>("total", (row) => row.percentiles.total),
    ],
    rows: memory.levels,
  };
}

export function pageReport(memory: Memory, rows = memory.pages): Report<PageRow> {
  return {
    columns: [
      field("page", "Page", "hex"),
      { ...SYMBOL, label: ({ symbol, several }) => `${symbol}${several ? " and others" : ""}` },
      MAPPING,
      PID,
      ...accessColumns(memory),
    ],
    rows,
    notes: budgetNotes("pages", memory.pageError),
  };
}

export function dataReport(memory: Memory): Report<DataRow> {
  return { columns: [SYMBOL, MAPPING, ...accessColumns(memory)], rows: memory.data };
}

export function mappingReport(memory: Memory): Report<DataRow> {
  return {
    columns: [MAPPING, field("kind", "Kind", "text"), ...accessColumns(memory)],
    rows: memory.mappings,
    notes: mappingNotes(memory.mappings),
  };
}

export function nodeReport(memory: Memory): Report<NodeRow> {
  const beyondCaches = column<NodeRow>(
    "from_memory",
    "From memory",
    "samples",
    ({ sums }) => sums.levels[LEVELS.indexOf("dram")] + sums.levels[LEVELS.indexOf("remote")],
    "Loads that DRAM or another socket served",
  );
  const isBySource = memory.nodes.some(({ memoryNode }) => memoryNode === undefined);
  return {
    columns: [
      field("locality", "Locality", "text"),
      field("cpuNode", "CPU node", "id"),
      field("memoryNode", "Memory node", "id"),
      ...costColumns(memory),
      beyondCaches,
    ],
    rows: memory.nodes,
    notes: isBySource
      ? [
          "Where the memory's node is empty, the data source tells local from remote. Nodes need the topology, and `pa_enable=1`.",
        ]
      : [],
  };
}

export function cacheLineReport(result: CacheLines): Report<CacheLine> {
  return {
    columns: [
      field("line", "Line", "hex"),
      SYMBOL,
      field("sharing", "Sharing", "text"),
      ...plainCosts(result),
      field("threads", "Threads", "id"),
      field("writes", "Writes", "samples"),
      field("peerLoads", "From a peer", "samples", "Loads that another core's cache served"),
      field("atomics", "Atomics", "samples"),
      MAPPING,
      PID,
      field("physical", "Physical", "hex"),
    ],
    rows: result.lines,
    notes: budgetNotes("cache lines", result.error),
  };
}
