// The tables about the capture (the perf.data) itself, for the web page's Health tab and the command line:
// what became of the bytes of its trace, where its gaps (the parts that could not be decoded) lie, and which
// CPUs traced or sampled.
//
// An `Account` has the number of the trace's bytes for each status, such as decoded or padding.

import { sum } from "../../base/collections.ts";
import type { GapKind } from "../../core/enums.ts";
import { type Account, BYTE_STATUSES } from "../../engine/index.ts";
import { column, type Column, field, idColumn, ratio, type Report } from "../common/columns.ts";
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
  "bad-sample": "Damaged sample",
  "stack-copy-too-small": "Stack deeper than its copy",
  "cannot-unwind": "Stack not unwound",
  "stack-too-deep": "Too many frames",
  "incomplete-chain": "Incomplete call chain",
  "no-path": "No path",
};

interface ByteStatusRow {
  name: keyof Account;
  /** The status in words, such as "Decoded" or "Padding". */
  fate: string;
  bytes: number;
  percent?: number;
  meaning: string;
}

/** Makes the table that puts every byte of the trace under one status. */
export function byteStatusReport(account: Account): Report<ByteStatusRow> {
  const totalBytes = sum(Object.values(account));
  const names = Object.keys(BYTE_STATUSES) as (keyof Account)[];
  return {
    columns: [
      field("fate", "Fate", "text"),
      field("bytes", "Bytes", "count"),
      field("percent", "Share", "percent"),
      { ...field("meaning", "Meaning", "text"), longTextWidth: 30 },
    ],
    rows: names.map((name) => {
      const [fate, meaning] = BYTE_STATUSES[name];
      const bytes = account[name];
      return { name, fate, bytes, percent: ratio(100 * bytes, totalBytes), meaning };
    }),
  };
}

/** Makes the table of gaps. A gap's `subject` is the binary or the CoreSight trace ID that it concerns. */
export function gapReport(rows: GapLocation[]): Report<GapLocation> {
  return {
    columns: [
      column("gap", "Gap", "text", ({ kind }) => GAP_NAMES[kind]),
      field("subject", "In", "text"),
      idColumn("cpu", ({ cpu }) => cpu),
      offsetColumn(),
    ],
    rows,
    notes: ["These are the first few of each kind. The findings count them all."],
  };
}

/** Makes the table of CPUs, without the columns that are empty for all of them. */
export function cpuTopologyReport(rows: CpuRow[]): Report<CpuRow> {
  const columns = [
    idColumn<CpuRow>("cpu", ({ cpu }) => cpu),
    field<CpuRow>("model", "Model", "text"),
    field<CpuRow>("node", "NUMA node", "id"),
    field<CpuRow>("unit", "Unit", "text"),
    field<CpuRow>("sink", "Sink", "id", "Numbered as the capture names them; a TRBE is a CPU's own"),
    traceIdColumn<CpuRow>(),
  ];
  const hasValues = (candidate: Column<CpuRow>): boolean =>
    rows.some((row) => candidate.value(row) !== undefined);
  return { columns: columns.filter(hasValues), rows };
}
