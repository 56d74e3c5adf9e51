// Decides where a cell of a table leads when it is clicked, by the key of its column. A function's name leads to its
// code, a CPU to a filter by that CPU, a count of samples to those samples, and so on.

import type { Filter } from "../../engine/index.ts";
import type { View } from "../../share/view.ts";
import { hasCapability } from "../state/capture.ts";
import { view, viewOfTab, viewWith, viewWithFilter } from "../state/view.ts";
import { addressRange, viewOfAllCalls, viewOfCode, viewOfPacket, viewOfSamples } from "./links.tsx";
import { exactSearch } from "./search.ts";

/** The fields that links read from a row. A row has only those that go with the columns of its table. */
interface LinkedRow {
  function: string;
  address: bigint;
  /** Only a row that stands for a whole function has a `name`. */
  name: string;
  binary: string;
  /** Whether the row is a pause, time in which the thread's own code did not run, and not a function. */
  isPause?: boolean;
  callerBinary: string;
  calleeBinary: string;
  /** The target of a branch. */
  to: LinkedRow;
  tid: number;
  /** The address of a cache line, and how threads share it. */
  line: bigint;
  sharing: string;
  /** The virtual address that a load or a store accessed. */
  dataVa: bigint;
}

/** `value` is the cell's value as text. Undefined means that the cell is no link. */
type CellLink = (value: string, row: LinkedRow) => View | undefined;

const CACHE_LINE_BYTES = 64;

/** The cells of these columns lead to the samples behind their row, if the table can say which those are. */
const SAMPLE_LINK_KEYS = ["samples", "operations", "line", "page"];

const hasField = (row: object, field: string): boolean => field in row;

function viewOfFunctionCell(name: string, row: LinkedRow): View | undefined {
  if (row.isPause) return undefined;
  // The address of a whole function is only its start, so no instruction is marked.
  return viewOfCode({ function: name, address: hasField(row, "name") ? undefined : row.address });
}

function viewOfCacheLineAt(address: bigint): View {
  const lineStart = address & ~BigInt(CACHE_LINE_BYTES - 1);
  return viewWithFilter({ addresses: [addressRange(lineStart, CACHE_LINE_BYTES)] });
}

const CELL_LINKS: Record<string, CellLink | undefined> = {
  function: viewOfFunctionCell,
  // In the row of a single sample, which has a `pc`, the source is where its data came from, and not a line of code.
  source: (_, row) => (hasField(row, "pc") ? undefined : viewOfCode(row)),
  address: (_, row) => viewOfCode(row),
  pc: (_, row) => viewOfCode(row),
  target_function: (_, row) => viewOfCode(row.to),

  calls: (count, { name, binary }) => (name && count !== "0" ? viewOfAllCalls(name, binary) : undefined),
  // The view's subject is the function whose callers and callees are listed.
  total: (_, { name, binary }) =>
    hasCapability("exactCounts") ? viewWith({ subject: { name, binary } }) : undefined,
  caller: (name, row) => viewWith({ subject: { name, binary: row.callerBinary } }),
  callee: (name, row) => viewWith({ subject: { name, binary: row.calleeBinary } }),

  file: (name) => viewOfTab("coverage", { search: exactSearch(name) }),
  binary: (name) => viewOfTab("functions", { search: exactSearch(name) }),
  offset: (offset) => viewOfPacket(Number(offset)),
  sharing: (_, { line, sharing }) => (sharing === "none" ? undefined : viewOfTab("sharing", { at: line })),

  thread: (_, { tid }) => viewWithFilter({ tids: [tid] }),
  cpu: (cpu) => viewWithFilter({ cpus: [Number(cpu)] }),
  pid: (pid) => viewWithFilter({ pids: [Number(pid)] }),
  tid: (tid) => viewWithFilter({ tids: [Number(tid)] }),
  symbol: (name) => viewWithFilter({ data: [name] }),
  mapping: (name) => viewWithFilter({ mappings: [name] }),
  data_va: (_, { dataVa }) => viewOfCacheLineAt(dataVa),
};

/** Returns the view that a cell leads to. `sampleFilterOf` gives the filter that selects the samples behind a row. */
export function linkOfCell<Row>(
  key: string,
  value: string,
  row: Row,
  sampleFilterOf?: (row: Row) => Filter | undefined,
): View | undefined {
  if (view.value.snapshot) return undefined;
  // The Samples tab lists only samples that have a latency.
  const leadsToSamples = SAMPLE_LINK_KEYS.includes(key) && hasCapability("latency");
  const sampleFilter = leadsToSamples ? sampleFilterOf?.(row) : undefined;
  return sampleFilter ? viewOfSamples(sampleFilter) : CELL_LINKS[key]?.(value, row as LinkedRow);
}
