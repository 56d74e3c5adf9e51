/** The tables that both front ends show. A column's key is its name in TSV and JSON, and is kept for good. */
import { formatCount, formatDuration, formatHex, formatShare, formatTime } from "../../base/format.ts";
import type { Level } from "../../core/enums.ts";
import { slowestLevel, type Sums } from "../../core/sums.ts";
import type { Counted } from "../../engine/index.ts";
import type { Totals } from "./sites.ts";

export type Cell = string | number | bigint | undefined;
export type CellKind = "text" | "id" | "count" | "percent" | "mean" | "hex" | "time" | "duration";

export interface Column<Row> {
  key: string;
  title: string;
  kind: CellKind;
  /** What the title leaves unsaid. */
  about?: string;
  /** Whether it counts samples, and so can be scaled to operations. */
  sampled?: boolean;
  /** Whether TSV and CSV have it after all the others, so that each older column keeps its position. */
  isAppended?: boolean;
  /** In characters, for a column that must keep still as rows go by. */
  width?: number;
  /** What people are shown for no value. */
  absent?: string;
  value(row: Row): Cell;
  /** The class of its cell on the page. */
  tone?(row: Row): string;
  /** A shorter text for people. */
  label?(row: Row): string;
}

export interface Report<Row> {
  columns: Column<Row>[];
  rows: Row[];
  /** How many more rows there are, which were not asked for. */
  omitted?: number;
  /** What a reader must know of its rows. */
  notes?: string[];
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

export function cellText<Row>(column: Column<Row>, row: Row): string {
  const value = column.value(row);
  if (value === undefined) return column.absent ?? "";
  return column.label?.(row) ?? FOR_PEOPLE[column.kind](value as never);
}

export const snakeCase = (name: string): string =>
  name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
export const ratio = (part: number, whole: number): number | undefined => (whole ? part / whole : undefined);
export const known = (id: number): number | undefined => (id < 0 ? undefined : id);

export function column<Row>(
  key: string,
  title: string,
  kind: CellKind | "samples",
  value: (row: Row) => Cell,
  about?: string,
): Column<Row> {
  return kind === "samples"
    ? { key, title, kind: "count", sampled: true, about, value }
    : { key, title, kind, about, value };
}

export function field<Row>(
  name: keyof Row & string,
  title: string,
  kind: CellKind | "samples",
  about?: string,
): Column<Row> {
  return column(snakeCase(name), title, kind, (row: Row) => row[name] as Cell, about);
}

export const appended = <Row>(own: Column<Row>): Column<Row> => ({ ...own, isAppended: true });

export function countColumns(
  { unit, count, event, period = 0 }: Pick<Totals, "unit" | "count" | "event" | "period">,
  instructions = "Instructions",
): Column<Counted>[] {
  const counted: Column<Counted> =
    unit === "samples"
      ? column(unit, "Samples", "samples", (row) => row.count)
      : column(unit, instructions, "count", (row) => row.count);
  if (!event)
    return [
      counted,
      column("percent", "Share", "percent", (row) => ratio(100 * row.count, count), `Of all ${unit} in view`),
    ];
  return [
    counted,
    column(
      "percent",
      "Share",
      "percent",
      (row) => ratio(100 * (row.period ?? 0), period),
      `Of the period of all samples of ${event} in view`,
    ),
    appended(
      column(
        "period",
        "Period",
        "count",
        (row: Counted) => row.period ?? 0,
        `How many ${event} the samples stand for`,
      ),
    ),
  ];
}

type Latencies = Pick<Totals, "latency" | "execution">;

export function latencyColumns<Row extends { count: number }>(
  totals: Latencies,
  latenciesOf: (row: Row) => Latencies | undefined,
): Column<Row>[] {
  const executionOf = (row: Row): number => latenciesOf(row)?.execution ?? 0;
  const latencyOf = (row: Row): number => latenciesOf(row)?.latency ?? 0;
  const ofExecution = [
    column(
      "execution_latency",
      "Execution latency",
      "samples",
      executionOf,
      "The samples' cycles from issue to completion, added up",
    ),
    column(
      "execution_percent",
      "Execution %",
      "percent",
      (row: Row) => ratio(100 * executionOf(row), totals.execution),
      "Of all execution latency in view: the cycles from issue to completion",
    ),
    column(
      "mean_execution",
      "Mean execution",
      "mean",
      (row: Row) => ratio(executionOf(row), row.count),
      "Cycles from issue to completion",
    ),
  ];
  return [
    ...ofExecution.map(appended),
    column(
      "latency",
      "Total latency",
      "samples",
      latencyOf,
      "The samples' total latencies, added up, in cycles",
    ),
    column(
      "latency_percent",
      "Total latency %",
      "percent",
      (row) => ratio(100 * latencyOf(row), totals.latency),
      "Of all total latency in view",
    ),
    column(
      "mean_latency",
      "Mean total",
      "mean",
      (row) => ratio(latencyOf(row), row.count),
      "Cycles, with the wait to issue",
    ),
  ];
}

export function sumColumn(name: keyof Omit<Sums, "levels" | "executions">, title: string): Column<Counted> {
  return column(snakeCase(name), title, "samples", ({ sums }) => sums?.[name]);
}

export const WAITS_FOR = column<Counted>(
  "waits_for",
  "Waits for",
  "text",
  ({ sums }) => sums && slowestLevel(sums),
  "The memory level that its loads spend most cycles on",
);

export const hasLatency = ({ unit, event }: Pick<Totals, "unit" | "event">): boolean =>
  unit === "samples" && !event;

/** Count, share and latency: what every table of samples begins with. */
export function costColumns(totals: Totals, instructions?: string): Column<Counted>[] {
  return [
    ...countColumns(totals, instructions),
    ...(hasLatency(totals) ? latencyColumns<Counted>(totals, ({ sums }) => sums) : []),
  ];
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

/** Scales every count of samples by the sampling interval. */
export function estimated<Row>(report: Report<Row>, interval: number): Report<Row> {
  const scale = (own: Column<Row>): Column<Row> => ({
    ...own,
    ...(own.key === "samples" ? { key: "operations", title: "Operations" } : {}),
    about: `An estimate: the samples times the interval of ${formatCount(interval)}`,
    value: (row) => (typeof own.value(row) === "number" ? Number(own.value(row)) * interval : undefined),
  });
  return { ...report, columns: report.columns.map((own) => (own.sampled ? scale(own) : own)) };
}
