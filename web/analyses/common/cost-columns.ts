import { LEVELS } from "../../core/enums.ts";
import type { Percentiles } from "../../core/sums.ts";
import type { SampleTotals } from "../../engine/index.ts";
import {
  appended,
  column,
  type Column,
  costColumns,
  countColumns,
  latencyColumns,
  LEVEL_NAMES,
  ratio,
  sumColumn,
  WAITS_FOR,
} from "./columns.ts";
import { LATENCY_PARTS, type LatencyPart } from "./site-histograms.ts";
import type { Measured, Totals } from "./sites.ts";

export const PERCENTILES = ["p50", "p90", "p99"] as const;

export function meanOf({ sums }: Measured, part: LatencyPart): number | undefined {
  if (!sums) return undefined;
  const { latency: total, issue, translation, execution } = sums;
  return ratio(
    { total, issue, translation, execution, rest: Math.max(0, total - issue - translation) }[part],
    sums.samples,
  );
}

/** Those of the total latency have no prefix. */
export function percentileColumns<Row>(
  part: LatencyPart,
  percentilesOf: (row: Row) => Percentiles | undefined,
): Column<Row>[] {
  const columns = PERCENTILES.map((p) =>
    column(
      part === "total" ? p : `${part}_${p}`,
      `${p} ${part}`,
      "count",
      (row: Row) => percentilesOf(row)?.[p],
      "Cycles, within 1.6%",
    ),
  );
  return part === "execution" ? columns.map(appended) : columns;
}

export function measureColumns(totals: Totals, hasCycles: boolean): Column<Measured>[] {
  if (totals.unit === "instructions") {
    const cycles = column<Measured>(
      "cycles",
      "Cycles",
      "count",
      (row) => row.cycles && Math.round(row.cycles),
      "Its share of the trace's cycle counts",
    );
    return [...costColumns(totals, "Executions"), ...(hasCycles ? [cycles] : [])];
  }
  const parts = LATENCY_PARTS.flatMap((part) => [
    // The means of these two are among the cost columns.
    ...(part === "total" || part === "execution"
      ? []
      : [column<Measured>(`mean_${part}`, `Mean ${part}`, "mean", (row) => meanOf(row, part))]),
    ...percentileColumns<Measured>(part, (row) => row.percentiles?.[part]),
  ]);
  const levels = LEVELS.slice(1).map((level, n) =>
    column<Measured>(level, LEVEL_NAMES[level], "samples", ({ sums }) => sums?.levels[n + 1]),
  );
  return [
    ...costColumns(totals),
    ...parts,
    WAITS_FOR,
    ...levels,
    sumColumn("tlbWalks", "TLB walks"),
    sumColumn("mispredicts", "Mispredicts"),
  ];
}

export function plainCosts(totals: Totals): Column<SampleTotals>[] {
  return [...countColumns(totals), ...latencyColumns<SampleTotals>(totals, (row) => row)];
}
