import { sum } from "../../base/collections.ts";
import type { GapKind } from "../../core/enums.ts";
import { type Account, BYTE_STATUSES } from "../../engine/index.ts";
import { column, field, ratio, type Report } from "../common/columns.ts";
import { offsetColumn, traceIdColumn } from "../packets/columns.ts";
import type { GapLocation } from "./query.ts";
import type { CpuRow } from "./topology.ts";

export const GAP_NAMES: Record<GapKind, string> = {
  "missing-code": "Missing code",
  overflow: "Overflow",
  corrupt: "Corrupt trace",
  barrier: "Sink wrapped",
  "unknown-trace-id": "Unknown source",
  "code-mismatch": "Code differs",
  "no-path": "No path",
};

export interface ByteStatusRow {
  name: keyof Account;
  fate: string;
  bytes: number;
  percent?: number;
  meaning: string;
}

export function accountReport(account: Account): Report<ByteStatusRow> {
  const total = sum(Object.values(account));
  return {
    columns: [
      field("fate", "Fate", "text"),
      field("bytes", "Bytes", "count"),
      field("percent", "Share", "percent"),
      field("meaning", "Meaning", "text"),
    ],
    rows: (Object.keys(BYTE_STATUSES) as (keyof Account)[]).map((name) => ({
      name,
      fate: BYTE_STATUSES[name][0],
      bytes: account[name],
      percent: ratio(100 * account[name], total),
      meaning: BYTE_STATUSES[name][1],
    })),
  };
}

export function gapReport(rows: GapLocation[]): Report<GapLocation> {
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
