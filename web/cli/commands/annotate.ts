import type { AnnotatedInstruction, Annotation } from "../../analyses/annotate/query.ts";
import type { Column } from "../../analyses/common/columns.ts";
import { annotationReport, inlinedPath } from "../../analyses/hot-code/columns.ts";
import { QUERIES } from "../../analyses/index.ts";
import { formatCount } from "../../base/format.ts";
import { printable, tableText } from "../../export/text-tables.ts";
import { baseName } from "../../io/folders.ts";
import { noteIfEmpty } from "../empty-selection.ts";
import { type Run, writeTable } from "../run.ts";
import { scaled, writeNotes } from "./report.ts";

/** The counts come first, so that the code and its source line up at the right. */
const FOR_PEOPLE = [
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
  "address",
  "asm",
];

function heading(instruction: AnnotatedInstruction): string {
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

/** Each source line stands above its instructions. */
function listing(annotation: Annotation, all: Column<AnnotatedInstruction>[]): string {
  const { instructions } = annotation;
  const columns = FOR_PEOPLE.flatMap((key) => all.filter((column) => column.key === key))
    .filter((column) => column.kind === "hex" || instructions.some((row) => column.value(row)))
    .map((column) =>
      column.kind === "hex"
        ? column
        : { ...column, value: (row: AnnotatedInstruction) => column.value(row) || undefined },
    );
  const [header, ...lines] = tableText("table", columns, instructions).split("\n");
  const indent = " ".repeat(Math.max(0, header.indexOf("address") - 2));
  const body = instructions.map((instruction, n) => {
    const text = heading(instruction);
    return `${text && (n === 0 || text !== heading(instructions[n - 1])) ? `${indent}; ${printable(text)}\n` : ""}${lines[n]}\n`;
  });
  return `${printable(`${annotation.function} in ${annotation.binary}`)}: ${formatCount(annotation.count)} ${annotation.unit}\n\n${header}\n${body.join("")}`;
}

export async function annotate(run: Run, options: { subject: string; estimate?: boolean }): Promise<void> {
  const annotations = await run.capture.query(
    QUERIES.annotate,
    run.filter,
    { name: options.subject },
    run.control,
  );
  const { columns, rows, notes } = scaled(run, annotationReport(annotations), options.estimate);
  if (run.format === "table")
    await run.write(annotations.map((annotation) => listing(annotation, columns)).join("\n"));
  else await writeTable(run, columns, [rows]);
  await writeNotes(run, notes);
  if (!annotations.some(({ count }) => count)) await noteIfEmpty(run);
}
