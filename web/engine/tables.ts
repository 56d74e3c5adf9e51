/** The tables that both front ends show. A column's key is its name in TSV and JSON, and is kept for good. */
import type { BinaryStatus } from "./binaries/symbols.ts";
import type { Health } from "./capture.ts";
import { compare, getOrAdd, sum } from "./collections.ts";
import { type Level, LEVELS, OPERATIONS } from "./enums.ts";
import { formatCount, formatDuration, formatHex, formatShare, formatTime } from "./format.ts";
import type { Call } from "./queries/calls.ts";
import { addSums, emptySums, type SampleSums, sumOfSums, type Tally } from "./queries/profile.ts";
import type { Sample } from "./queries/samples.ts";
import type { FunctionRow, Lane, Summary } from "./queries/summary.ts";

export type Cell = string | number | bigint | undefined;
export type CellKind = "text" | "id" | "count" | "percent" | "mean" | "hex" | "time" | "duration";

export interface Column<Row> {
  key: string;
  title: string;
  kind: CellKind;
  /** What the title leaves unsaid. */
  about?: string;
  value(row: Row): Cell;
}

export interface Report<Row> {
  columns: Column<Row>[];
  rows: Row[];
}

const FOR_PEOPLE: Record<CellKind, (value: never) => string> = {
  text: String,
  id: String,
  count: formatCount,
  percent: (value: number) => formatShare(value / 100),
  mean: (value: number) => (value < 100 ? value.toFixed(1) : formatCount(value)),
  hex: formatHex,
  time: formatTime,
  duration: formatDuration,
};

export function formatCell(kind: CellKind, value: Cell): string {
  return value === undefined ? "" : FOR_PEOPLE[kind](value as never);
}

function field<Row, Name extends keyof Row & string>(
  name: Name,
  title: string,
  kind: CellKind,
  about?: string,
): Column<Row> {
  const key = name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
  return { key, title, kind, about, value: (row) => row[name] as Cell };
}

const ratio = (part: number, whole: number): number | undefined => (whole ? part / whole : undefined);
const known = (id: number): number | undefined => (id < 0 ? undefined : id);

function countColumns({ unit, count }: Summary, prefix = ""): Column<{ count: number }>[] {
  const title = unit === "samples" ? "Samples" : prefix ? `${prefix} instructions` : "Instructions";
  return [
    { key: unit, title, kind: "count", value: (row) => row.count },
    {
      key: "percent",
      title: "Share",
      kind: "percent",
      about: `Of all ${unit} in the selection`,
      value: (row) => ratio(100 * row.count, count),
    },
  ];
}

/** The level from which loads have waited longest in all. */
export function slowestLevel({ latencies }: SampleSums): Level | undefined {
  const most = Math.max(...latencies.slice(1));
  return most > 0 ? LEVELS[latencies.indexOf(most, 1)] : undefined;
}

function latencyColumns<Row extends { count: number }>(
  summary: Summary,
  latencyOf: (row: Row) => number,
): Column<Row>[] {
  const all = sum(summary.lanes.map(({ cycles }) => cycles));
  return [
    {
      key: "latency",
      title: "Latency",
      kind: "count",
      about: "The samples' total latencies, added up, in cycles",
      value: latencyOf,
    },
    {
      key: "latency_percent",
      title: "Latency share",
      kind: "percent",
      about: "Of all latency in the selection",
      value: (row) => ratio(100 * latencyOf(row), all),
    },
    {
      key: "mean_latency",
      title: "Mean cycles",
      kind: "mean",
      value: (row) => ratio(latencyOf(row), row.count),
    },
  ];
}

function sampleColumns(summary: Summary): Column<Tally>[] {
  if (summary.unit !== "samples") return [];
  const operation = (name: (typeof OPERATIONS)[number], key: string, title: string): Column<Tally> => ({
    key,
    title,
    kind: "count",
    value: ({ sums }) => sums?.operations[OPERATIONS.indexOf(name)],
  });
  return [
    ...latencyColumns<Tally>(summary, ({ sums }) => sums?.latency ?? 0),
    operation("load", "loads", "Loads"),
    operation("store", "stores", "Stores"),
    operation("branch", "branches", "Branches"),
    {
      key: "waits_for",
      title: "Waits for",
      kind: "text",
      about: "The memory level that its loads spend most cycles on",
      value: ({ sums }) => sums && slowestLevel(sums),
    },
  ];
}

export function functionReport(summary: Summary): Report<FunctionRow> {
  const withTree: Column<FunctionRow>[] = [
    {
      key: "total",
      title: "With callees",
      kind: "count",
      about: "Instructions in it and in all that it calls",
      value: (row) => row.total,
    },
    field("calls", "Calls", "count", "Those whose beginning the trace shows"),
  ];
  return {
    columns: [
      { key: "function", title: "Function", kind: "text", value: (row) => row.name },
      field("binary", "Binary", "text"),
      ...countColumns(summary, "Self"),
      ...(summary.tree ? withTree : sampleColumns(summary)),
    ],
    rows: summary.functions,
  };
}

export interface BinaryRow extends Tally {
  image: number;
  binary: string;
}

export function binaryReport(summary: Summary): Report<BinaryRow> {
  const rows = new Map<number, BinaryRow>();
  for (const { image, binary, count, sums } of summary.functions) {
    const row = getOrAdd(rows, image, (): BinaryRow => ({ image, binary, count: 0 }));
    row.count += count;
    if (sums) addSums((row.sums ??= emptySums()), sums);
  }
  return {
    columns: [field("binary", "Binary", "text"), ...countColumns(summary), ...sampleColumns(summary)],
    rows: [...rows.values()].sort(
      (a, b) => b.count - a.count || compare(a.binary, b.binary) || a.image - b.image,
    ),
  };
}

function laneReport(summary: Summary, keyOf: (lane: Lane) => string, names: Column<Lane>[]): Report<Lane> {
  const rows = new Map<string, Lane>();
  for (const lane of summary.lanes) {
    const row = getOrAdd(rows, keyOf(lane), () => ({ ...lane, count: 0, cycles: 0, exceptions: 0 }));
    for (const name of ["count", "cycles", "exceptions"] as const) row[name] += lane[name];
  }
  const hasCycles = summary.lanes.some(({ cycles }) => cycles > 0);
  const ofTrace: Column<Lane>[] = [
    field("exceptions", "Exceptions", "count", "System calls, interrupts and faults"),
    ...(hasCycles ? [field<Lane, "cycles">("cycles", "Cycles", "count")] : []),
  ];
  return {
    columns: [
      ...names,
      ...countColumns(summary),
      ...(summary.unit === "samples" ? latencyColumns<Lane>(summary, (row) => row.cycles) : ofTrace),
    ],
    rows: [...rows.values()].sort((a, b) => b.count - a.count),
  };
}

export function threadReport(summary: Summary): Report<Lane> {
  return laneReport(summary, ({ pid, tid }) => `${pid} ${tid}`, [
    { key: "thread", title: "Thread", kind: "text", value: (row) => row.name },
    { key: "pid", title: "PID", kind: "id", value: (row) => known(row.pid) },
    { key: "tid", title: "TID", kind: "id", value: (row) => known(row.tid) },
  ]);
}

export function cpuReport(summary: Summary): Report<Lane> {
  return laneReport(summary, ({ cpu }) => String(cpu), [
    { key: "cpu", title: "CPU", kind: "id", value: (row) => known(row.cpu) },
  ]);
}

export const LEVEL_NAMES: Record<Level, string> = {
  unknown: "Unknown",
  l1: "L1",
  l2: "L2",
  l3: "L3",
  peer: "Another core",
  dram: "DRAM",
  remote: "Another socket",
  io: "I/O",
};

export function levelReport(summary: Summary): Report<{ level: Level; count: number; latency: number }> {
  const { levels, latencies } = sumOfSums(summary.functions);
  const rows = LEVELS.map((level, n) => ({ level, count: levels[n], latency: latencies[n] })).filter(
    ({ count }, n) => n > 0 && count > 0,
  );
  const [, share, mean] = latencyColumns<(typeof rows)[number]>(summary, (row) => row.latency);
  return {
    columns: [
      { key: "level", title: "Level", kind: "text", value: (row) => LEVEL_NAMES[row.level] },
      { key: "loads", title: "Loads", kind: "count", value: (row) => row.count },
      mean,
      share,
    ],
    rows,
  };
}

export function missingBinaryReport({ binaries }: Health): Report<BinaryStatus> {
  const reasonOf = ({ status, kind }: BinaryStatus): string =>
    status === "mismatch"
      ? "Another build was given"
      : kind === "module"
        ? "Modules are not loaded"
        : kind === "kernel"
          ? "Needs vmlinux"
          : "Not found";
  return {
    columns: [
      field("path", "Path", "text"),
      { key: "build_id", title: "Build ID", kind: "text", value: (row) => row.buildId ?? "Not recorded" },
      { key: "reason", title: "Reason", kind: "text", value: reasonOf },
    ],
    rows: [...binaries.values()].filter(({ status }) => status === "missing" || status === "mismatch"),
  };
}

export const REPORTS = {
  function: functionReport,
  binary: binaryReport,
  thread: threadReport,
  cpu: cpuReport,
};

export const CALL_COLUMNS: Column<Call>[] = [
  field("function", "Function", "text"),
  field("tid", "TID", "id"),
  field("instructions", "Instructions", "count"),
  field("start", "Start", "time"),
  field("duration", "Duration", "duration"),
  field("unseen", "Unseen", "text"),
  field("binary", "Binary", "text"),
];

const SAMPLE_TITLES: [keyof Sample, title: string, CellKind, about?: string][] = [
  ["cpu", "CPU", "id"],
  ["tid", "TID", "id"],
  ["time", "Time", "time", "Seconds on perf's clock"],
  ["pc", "PC", "hex"],
  ["el", "EL", "id", "Exception level"],
  ["op", "Op", "text"],
  ["target", "Target", "hex"],
  ["dataVa", "Data address", "hex"],
  ["dataPa", "Physical address", "hex"],
  ["latency", "Latency", "count", "Cycles in all"],
  ["issueLatency", "Issue", "count", "Cycles from dispatch to issue"],
  ["translationLatency", "Translation", "count", "Cycles in address translation"],
  ["events", "Events", "hex"],
  ["source", "Source", "id", "The CPU's own number for where the data came from"],
  ["level", "Level", "text", "Where a load's data came from"],
  ["function", "Function", "text"],
  ["binary", "Binary", "text"],
];

export const SAMPLE_COLUMNS = SAMPLE_TITLES.map(([name, ...rest]) => ({
  name,
  ...field<Sample, keyof Sample>(name, ...rest),
}));
