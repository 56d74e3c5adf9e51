import { compare, getOrAdd, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { halvesOf } from "../../core/columns.ts";
import { FOREVER } from "../../core/enums.ts";
import {
  type AggregateRows,
  type AggregateTable,
  nameData,
  type QueryContext,
  type ResolvedFilter,
  rowsOf,
} from "../../engine/index.ts";
import type { Totals } from "../common/sites.ts";
import { aggregateData, type DataOptions, DEFAULT_LINE_SIZE } from "./data-pass.ts";

type Use = AggregateRows["lines"];
const SUMMED = [
  "latency",
  "execution",
  "writes",
  "atomics",
  "atomicExecution",
  "peerLoads",
  "probableTransfers",
  "transferExecution",
  "remoteExecution",
] as const;

export const LINE_SIZES = [32, 64, 128] as const;
/** A line is `none` unless the samples show that it moved between cores. */
export type Sharing = "false" | "true" | "none";

export interface CacheLine extends Record<(typeof SUMMED)[number], number> {
  /** Where processes map it at different addresses, that of the one that used it most. */
  line: bigint;
  pid: number;
  physical?: bigint;
  /** The first variable in it that was accessed. */
  symbol?: string;
  mapping: string;
  sharing: Sharing;
  count: number;
  threads: number;
  /** A bit for each byte. */
  usedBytes: bigint;
  /** Each process's name for it. */
  views: { space: number; pid: number; line: bigint }[];
  /** For a binary's own data. */
  linked?: { image: number; address: bigint };
}

export interface CacheLines extends Totals {
  lineSize: number;
  /** The costliest first. */
  lines: CacheLine[];
  /** If lines were dropped to keep to the budget: about the most cycles that a thread's use of one lacks. */
  error?: number;
}

const maskOf = ([low, high]: BigUint64Array): bigint => low | (high << 64n);

/** Where no data source can name a peer, a line must come from afar this often before it is taken to have moved. */
export const ENOUGH_TRANSFERS = 5;

/** Threads that take turns on one CPU, or that never miss their own caches, do not contend. */
function hasMovedBetweenCores(uses: Use[]): boolean {
  if (uses.some(({ peerLoads }) => peerLoads > 0)) return true;
  const [{ lowestCpu: first }] = uses;
  const isOnOneCpu =
    first >= 0 && uses.every(({ lowestCpu, highestCpu }) => lowestCpu === first && highestCpu === first);
  return !isOnOneCpu && sum(uses.map(({ probableTransfers }) => probableTransfers)) >= ENOUGH_TRANSFERS;
}

function sharingOf(uses: Use[]): { sharing: Sharing; threads: number; used: bigint } {
  const threads = new Map<number, bigint>();
  let [written, used, shared] = [0n, 0n, 0n];
  for (const { tid, readBytes, writtenBytes } of uses) {
    written |= maskOf(writtenBytes);
    threads.set(tid, (threads.get(tid) ?? 0n) | maskOf(readBytes) | maskOf(writtenBytes));
  }
  for (const own of threads.values()) [shared, used] = [shared | (used & own), used | own];
  const isContended = threads.size >= 2 && written !== 0n && hasMovedBetweenCores(uses);
  return {
    sharing: !isContended ? "none" : shared & written ? "true" : "false",
    threads: threads.size,
    used,
  };
}

/** A virtual line of one process is one line. Those of several are one only where the physical address says so. */
function groupUses(uses: Use[]): Use[][][] {
  const virtual = new Map<string, Use[]>();
  for (const use of uses) getOrAdd(virtual, `${use.space} ${use.line}`, () => []).push(use);
  const lines = new Map<string | bigint, Use[][]>();
  for (const [key, own] of virtual) {
    const [{ rank, physical }] = own.sort(
      (a, b) => compare(b.rank, a.rank) || compare(b.physical, a.physical),
    );
    getOrAdd(lines, rank ? physical : key, () => []).push(own);
  }
  return [...lines.values()];
}

function describe(context: QueryContext, views: Use[][]): CacheLine {
  const samplesOf = (uses: Use[]): number => sum(uses.map(({ samples }) => samples));
  views.sort(
    (a, b) => samplesOf(b) - samplesOf(a) || a[0].space - b[0].space || compare(a[0].line, b[0].line),
  );
  const uses = views.flat();
  const [{ line, pid, rank, physical }] = uses;
  const { image, linkLine } = views[0].reduce((a, b) => (b.linkLine < a.linkLine ? b : a));
  const { used, ...sharing } = sharingOf(uses);
  let symbol: string | undefined;
  for (let byte = 0n; linkLine !== FOREVER && used >> byte && !symbol; byte++) {
    if ((used >> byte) & 1n) symbol = context.symbols.variableAt(image, linkLine + byte)?.name;
  }
  return {
    ...(Object.fromEntries(SUMMED.map((name) => [name, sum(uses.map((use) => use[name]))])) as Record<
      (typeof SUMMED)[number],
      number
    >),
    ...sharing,
    usedBytes: used,
    line,
    pid,
    physical: rank ? physical : undefined,
    symbol,
    mapping: nameData(context, image, 0xffffffff).mapping,
    count: samplesOf(uses),
    views: views.map(([first]) => ({ space: first.space, pid: first.pid, line: first.line })),
    linked: linkLine === FOREVER ? undefined : { image, address: linkLine },
  };
}

const BUCKET_BITS = 16;

/**
 * The uses that can belong to a line with so much execution latency, and a few others. Addresses are hashed, and
 * whatever shares a bucket is added up, so a sum is never too small.
 */
function costlyUses({ length, columns }: AggregateTable, minExecution: number): number[] {
  const bucketsOf = (addresses: ArrayBufferView): Uint32Array => {
    const halves = halvesOf(addresses);
    return new Uint32Array(length).map(
      (_, row) => Math.imul(halves[2 * row] ^ halves[2 * row + 1], 0x9e3779b1) >>> (32 - BUCKET_BITS),
    );
  };
  const [virtual, physical] = [bucketsOf(columns.line), bucketsOf(columns.physical)];
  const [ofVirtual, ofPhysical, most] = [0, 1, 2].map(() => new Float64Array(2 ** BUCKET_BITS));
  virtual.forEach((bucket, row) => (most[bucket] = ofVirtual[bucket] += Number(columns.execution[row])));
  const placed = [...virtual.keys()].filter((row) => columns.rank[row]);
  for (const row of placed) ofPhysical[physical[row]] += ofVirtual[virtual[row]];
  for (const row of placed) most[virtual[row]] = Math.max(most[virtual[row]], ofPhysical[physical[row]]);
  return [...virtual.keys()].filter((row) => most[virtual[row]] >= minExecution);
}

/** The costliest first. */
export function linesOf(context: QueryContext, table: AggregateTable, minExecution = 0): CacheLine[] {
  return groupUses(rowsOf<"lines">(table, minExecution ? costlyUses(table, minExecution) : undefined))
    .map((views) => describe(context, views))
    .filter(({ execution }) => execution >= minExecution)
    .sort(
      (a, b) => b.execution - a.execution || b.count - a.count || compare(a.line, b.line) || a.pid - b.pid,
    );
}

/** For `watchedLines`. */
export const addressesOf = (lines: CacheLine[]): bigint[] =>
  lines.flatMap(({ views }) => views.map(({ line }) => line)).sort(compare);

export async function cacheLines(
  context: QueryContext,
  filter: ResolvedFilter,
  options: DataOptions & { limit?: number },
  control: Control,
): Promise<CacheLines> {
  const { lineSize = DEFAULT_LINE_SIZE, limit } = options;
  const { tables, ...totals } = await aggregateData(context, filter, ["lines"], options, control);
  return {
    unit: "samples",
    ...totals,
    lineSize,
    lines: linesOf(context, tables.lines).slice(0, limit),
    error: tables.lines.error,
  };
}
