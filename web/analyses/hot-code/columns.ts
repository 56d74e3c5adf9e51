/** Tables of source lines, instructions and branches. */
import { formatHex } from "../../base/format.ts";
import { LEVELS } from "../../core/enums.ts";
import type { Percentiles } from "../../core/sums.ts";
import { baseName } from "../../io/folders.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import type { AnnotatedInstruction, Annotation } from "../annotate/query.ts";
import type { Branches, BranchRow, TargetRow } from "../branches/query.ts";
import {
  appended,
  type Column,
  column,
  costColumns,
  field,
  LEVEL_NAMES,
  ratio,
  type Report,
  sumColumn,
  WAITS_FOR,
} from "../common/columns.ts";
import { LATENCY_PARTS, type LatencyPart } from "../common/site-histograms.ts";
import type { InstructionRow, Measured, Totals } from "../common/sites.ts";
import type { HotCode, SourceRow } from "./query.ts";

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

function measureColumns(totals: Totals, hasCycles: boolean): Column<Measured>[] {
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

function sourceColumns<Row>(
  placeOf: (row: Row) => { file?: string; line?: number } | undefined,
): Column<Row>[] {
  const spell = (row: Row, shorten = (file: string) => file): string | undefined => {
    const { file, line } = placeOf(row) ?? {};
    return file ? `${shorten(file)}:${line}` : undefined;
  };
  return [
    {
      ...column("source", "Source", "text", (row: Row) => spell(row)),
      label: (row) => spell(row, baseName) ?? "",
    },
    column("file", "File", "text", (row) => placeOf(row)?.file || undefined),
    column("lineno", "Line", "id", (row) => placeOf(row)?.line),
  ];
}

export const [SOURCE, FILE, LINENO] = sourceColumns<InstructionInfo>(({ frames }) => frames[0]);
export const [ADDRESS, ASM, FUNCTION, BINARY] = [
  field<InstructionInfo>("address", "Address", "hex", "As the linker placed it"),
  field<InstructionInfo>("asm", "Instruction", "text"),
  field<Pick<InstructionInfo, "function">>("function", "Function", "text"),
  field<Pick<InstructionInfo, "binary">>("binary", "Binary", "text"),
];

/** From the innermost call outwards: "mix at graph.c:23 < note at graph.c:31". */
export function inlinedPath({ frames }: InstructionInfo): string | undefined {
  return (
    frames
      .slice(0, -1)
      .map(({ inlined }, n) => `${inlined} at ${baseName(frames[n + 1].file)}:${frames[n + 1].line}`)
      .join(" < ") || undefined
  );
}

export function sourceReport(code: HotCode): Report<SourceRow> {
  const [source, ...place] = sourceColumns<SourceRow>((row) => row);
  return {
    columns: [source, FUNCTION, BINARY, ...measureColumns(code, code.hasCycles), ...place],
    rows: code.lines,
    omitted: code.omitted.lines,
    notes: code.problems,
  };
}

export function instructionReport(code: HotCode): Report<InstructionRow> {
  return {
    columns: [ADDRESS, ASM, FUNCTION, BINARY, SOURCE, ...measureColumns(code, code.hasCycles), FILE, LINENO],
    rows: code.instructions,
    omitted: code.omitted.instructions,
    notes: code.problems,
  };
}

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

function branchCounts({
  unit,
}: Branches): Record<"count" | "mispredicts", Column<Pick<BranchRow, "count" | "mispredicts">>[]> {
  if (unit === "instructions")
    return { count: [column(unit, "Executions", "count", (row) => row.count)], mispredicts: [] };
  return {
    count: [column(unit, "Samples", "samples", (row) => row.count)],
    mispredicts: [
      field("mispredicts", "Mispredicts", "samples"),
      column("mispredict_percent", "Mispredict rate", "percent", (row) =>
        ratio(100 * (row.mispredicts ?? 0), row.count),
      ),
    ],
  };
}

const BRANCH_PLACE = [ADDRESS, ASM, FUNCTION, BINARY, SOURCE];

export function branchReport(result: Branches): Report<BranchRow> {
  const { count, mispredicts } = branchCounts(result);
  return {
    columns: [
      ...BRANCH_PLACE,
      field("kind", "Kind", "text"),
      ...count,
      field("taken", "Taken", result.unit === "samples" ? "samples" : "count"),
      column("taken_percent", "Taken rate", "percent", (row) => ratio(100 * row.taken, row.count)),
      ...mispredicts,
      field("targets", "Targets", "id", "How many places an indirect branch went to"),
      FILE,
      LINENO,
    ],
    rows: result.branches,
  };
}

export function targetReport(result: Branches): Report<TargetRow> {
  const { count, mispredicts } = branchCounts(result);
  return {
    columns: [
      ...BRANCH_PLACE,
      {
        ...column("target_function", "Goes to", "text", ({ to }: TargetRow) => to.function),
        label: ({ to, function: own }) => (to.function === own ? formatHex(to.address) : to.function),
      },
      column("target", "Target", "hex", ({ to }) => to.address),
      ...count,
      column("percent", "Share", "percent", ({ share }) => 100 * share, "Of this branch's"),
      ...mispredicts,
    ],
    rows: result.targets,
  };
}
