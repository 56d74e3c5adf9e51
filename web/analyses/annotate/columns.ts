import type { Totals } from "../common/sites.ts";
import { ADDRESS, ASM, BINARY, FILE, FUNCTION, inlinedPath, LINENO } from "../common/code-columns.ts";
import { column, type Column, field, type Report } from "../common/columns.ts";
import { measureColumns } from "../common/cost-columns.ts";
import type { AnnotatedInstruction, Annotation } from "./query.ts";

export function annotationReport(annotations: Annotation[]): Report<AnnotatedInstruction> {
  const rows = annotations.flatMap(({ instructions }) => instructions);
  const totals = annotations.reduce(
    (all: Totals, each) => ({
      unit: each.unit,
      count: all.count + each.count,
      latency: all.latency + each.latency,
      execution: all.execution + each.execution,
    }),
    { unit: "samples", count: 0, latency: 0, execution: 0 },
  );
  const blocks: Column<AnnotatedInstruction>[] = [
    column("block_cycles", "Block cycles", "count", ({ block }) => block?.cycles && Math.round(block.cycles)),
    column("ipc", "IPC", "mean", ({ block }) => block?.ipc),
  ];
  return {
    columns: [
      ADDRESS,
      ASM,
      FILE,
      LINENO,
      ...measureColumns(
        totals,
        rows.some((row) => row.cycles),
      ),
      field("taken", "Taken", totals.unit === "samples" ? "samples" : "count"),
      ...(rows.some(({ block }) => block?.cycles) ? blocks : []),
      column("inlined", "Inlined", "text", inlinedPath),
      FUNCTION,
      BINARY,
      column("text", "Source text", "text", ({ source }) => source?.trim()),
    ],
    rows,
    notes: [
      ...new Set(annotations.flatMap(({ problem, cyclesNote }) => [problem ?? [], cyclesNote ?? []].flat())),
    ],
  };
}
