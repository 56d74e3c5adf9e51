import { sum } from "../collections.ts";
import type { GapKind } from "../enums.ts";
import { type Account, FATES } from "../health/account.ts";
import type { GapPlace } from "../health/checkup.ts";
import type { CpuRow } from "../health/topology.ts";
import { column, field, ratio, type Report } from "./columns.ts";
import { offsetColumn, traceIdColumn } from "./packets.ts";

export const GAP_NAMES: Record<GapKind, string> = {
  "missing-code": "Missing code",
  overflow: "Overflow",
  corrupt: "Corrupt trace",
  barrier: "Sink wrapped",
  "unknown-trace-id": "Unknown source",
  "code-mismatch": "Code differs",
  "no-path": "No path",
};

export interface FateRow {
  name: keyof Account;
  fate: string;
  bytes: number;
  percent?: number;
  meaning: string;
}

export function accountReport(account: Account): Report<FateRow> {
  const total = sum(Object.values(account));
  return {
    columns: [
      field("fate", "Fate", "text"),
      field("bytes", "Bytes", "count"),
      field("percent", "Share", "percent"),
      field("meaning", "Meaning", "text"),
    ],
    rows: (Object.keys(FATES) as (keyof Account)[]).map((name) => ({
      name,
      fate: FATES[name][0],
      bytes: account[name],
      percent: ratio(100 * account[name], total),
      meaning: FATES[name][1],
    })),
  };
}

export function gapReport(rows: GapPlace[]): Report<GapPlace> {
  return {
    columns: [
      column("gap", "Gap", "text", ({ kind }) => GAP_NAMES[kind]),
      field("subject", "In", "text"),
      field("cpu", "CPU", "id"),
      offsetColumn(),
    ],
    rows,
    notes: ["These are the first few of each kind. The findings count them all."],
  };
}

export function cpuTopologyReport(rows: CpuRow[]): Report<CpuRow> {
  const columns = [
    field<CpuRow>("cpu", "CPU", "id"),
    field<CpuRow>("model", "Model", "text"),
    field<CpuRow>("node", "NUMA node", "id"),
    field<CpuRow>("unit", "Unit", "text"),
    field<CpuRow>("sink", "Sink", "id", "Numbered as the capture names them; a TRBE is a CPU's own"),
    traceIdColumn<CpuRow>(),
  ];
  return { columns: columns.filter((own) => rows.some((row) => own.value(row) !== undefined)), rows };
}
