// `sightline annotate`: the instructions of one function with their counts. In the format "table", which is
// for people, each source line stands above the instructions that it was compiled to. Code that is not
// disassembled has its whole source first, with the count of each line. The other formats are for programs,
// and have one row with all columns for each instruction.

import { annotationReport } from "../../analyses/annotate/columns.ts";
import type { AnnotatedInstruction, Annotation } from "../../analyses/annotate/query.ts";
import type { SourceLine } from "../../analyses/annotate/source-excerpts.ts";
import { inlinedPath } from "../../analyses/common/code-columns.ts";
import { column, type Column, ratio } from "../../analyses/common/columns.ts";
import { describePeriod } from "../../analyses/common/cost-columns.ts";
import { counterColumns, describeRatios } from "../../analyses/counters/columns.ts";
import { QUERIES } from "../../analyses/index.ts";
import { formatCount } from "../../base/format.ts";
import { printable, tableText } from "../../export/text-tables.ts";
import { baseName } from "../../io/folders.ts";
import { noteIfEmpty } from "../empty-selection.ts";
import type { CommandContext } from "../session.ts";
import { withEstimates, writeNotes, writeTable } from "../tables.ts";

/**
 * The keys of the counts that the format "table" shows, in order. A capture has only some of them: SPE has
 * latencies, and trace has cycles. The counts come first, so that the code and its source line up at the
 * right.
 */
const COUNT_KEYS = [
  "samples",
  "operations",
  "instructions",
  "execution_percent",
  "mean_execution",
  "execution_p99",
  "mean_issue",
  "waits_for",
  "tlb_walks",
  "mispredicts",
  "taken",
  "block_cycles",
  "ipc",
];
/** Ordinary samples differ in their periods, so their number says less than their share of the period. */
const PERIOD_KEYS = ["samples", "percent"];

/**
 * Returns the source line of an instruction as one line of text, which is empty if there is no debug
 * information.
 */
function sourceHeading(instruction: AnnotatedInstruction): string {
  // `frames` has the source locations of the instruction, the innermost inlined function first.
  const [frame] = instruction.frames;
  if (!frame?.line) return "";
  const inlined = inlinedPath(instruction);
  return [
    `${baseName(frame.file)}:${frame.line}`,
    instruction.source?.trim().replaceAll("\t", " "),
    inlined && `[inlined: ${inlined}]`,
  ]
    .filter(Boolean)
    .join("  ");
}

function withBlankZeros<Row>(original: Column<Row>): Column<Row> {
  return { ...original, value: (row) => original.value(row) || undefined };
}

/** Leaves out the columns that are empty in this function, and shows a count of zero as a blank. */
function listingColumns(
  columns: Column<AnnotatedInstruction>[],
  { instructions, has }: Annotation,
): Column<AnnotatedInstruction>[] {
  const withKeys = (keys: string[]): Column<AnnotatedInstruction>[] =>
    keys.flatMap((key) => columns.filter((column) => column.key === key));
  const ofOtherEvents = columns.filter((column) => column.isAboutEvents && !column.isHiddenInTerminal);
  const counts = has.periods ? [...withKeys(PERIOD_KEYS), ...ofOtherEvents] : withKeys(COUNT_KEYS);
  return [...counts, ...withKeys(["address", "asm"])].flatMap((column) => {
    // An address is shown even if it is 0.
    if (column.kind === "hex") return [column];
    if (!instructions.some((row) => column.value(row))) return [];
    return [withBlankZeros(column)];
  });
}

/** Returns the function's source as a table, with an empty line after it. */
function sourceTable(annotation: Annotation): string {
  const { sources, unit, period } = annotation;
  const share = column<SourceLine>("percent", "Share", "percent", ({ heat }) =>
    ratio(100 * heat, period ?? 0),
  );
  const ofOtherEvents = counterColumns(annotation, "ratios").filter((each) => !each.isHiddenInTerminal);
  const columns: Column<SourceLine & { file: string }>[] = [
    column(unit, unit, "count", ({ count }) => count || undefined),
    ...(period === undefined ? [] : [share, ...ofOtherEvents].map(withBlankZeros)),
    column("source", "Source", "text", ({ file, line }) => `${baseName(file)}:${line}`),
    column("text", "Source text", "text", ({ text }) => text?.replaceAll("\t", "    ")),
  ];
  const rows = sources.flatMap(({ file, lines }) => lines.map((line) => ({ ...line, file })));
  return tableText("table", columns, rows);
}

function listing(annotation: Annotation, columns: Column<AnnotatedInstruction>[]): string {
  const { instructions, count, unit } = annotation;
  const [header, ...rows] = tableText("table", listingColumns(columns, annotation), instructions).split("\n");
  const title = printable(`${annotation.function} in ${annotation.binary}`);
  const facts = [
    `${formatCount(count)} ${unit}`,
    ...describePeriod(annotation),
    ...describeRatios(annotation),
  ];
  const lines = [`${title}: ${printable(facts.join(", "))}`, ""];
  const isDisassembled = instructions.some(({ asm }) => asm);
  if (!isDisassembled && annotation.sources.length > 0) lines.push(sourceTable(annotation));
  lines.push(header);
  // The text of a source line starts under the heading of the addresses.
  const indent = " ".repeat(Math.max(0, header.indexOf("address") - "; ".length));
  let previousHeading = "";
  instructions.forEach((instruction, n) => {
    const heading = sourceHeading(instruction);
    if (heading && heading !== previousHeading) lines.push(`${indent}; ${printable(heading)}`);
    previousHeading = heading;
    lines.push(rows[n]);
  });
  return `${lines.join("\n")}\n`;
}

/**
 * `subject` is the name that `--function` gave. Several functions can have it, and each gets a listing.
 * `estimate` multiplies counts of SPE samples by the sampling interval.
 */
export async function annotate(
  context: CommandContext,
  options: { subject: string; estimate?: boolean },
): Promise<void> {
  const { capture, filter, control } = context;
  const annotations = await capture.query(QUERIES.annotate, filter, { name: options.subject }, control);
  const { columns, rows, notes } = withEstimates(context, annotationReport(annotations), options.estimate);
  if (context.format === "table") {
    await context.write(annotations.map((annotation) => listing(annotation, columns)).join("\n"));
  } else {
    await writeTable(context, columns, [rows]);
  }
  await writeNotes(context, notes);
  if (!annotations.some(({ count }) => count)) await noteIfEmpty(context);
}
