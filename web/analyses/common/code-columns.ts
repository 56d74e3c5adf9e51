// The columns that say where in the program a row is: its address, disassembly, function, binary and source line.
// Every report that lists instructions or source lines uses them.

import { baseName } from "../../io/folders.ts";
import type { InstructionInfo } from "../../symbols/code-reader.ts";
import { column, type Column, field } from "./columns.ts";

interface SourceLocation {
  file?: string;
  line?: number;
}

/** Returns three columns: `file:line` as one text, the file alone, and the line alone. */
export function sourceColumns<Row>(getLocation: (row: Row) => SourceLocation | undefined): Column<Row>[] {
  function fullLocation(row: Row): string | undefined {
    const { file, line } = getLocation(row) ?? {};
    return file ? `${file}:${line}` : undefined;
  }
  function shortLocation(row: Row): string {
    const { file, line } = getLocation(row) ?? {};
    return file ? `${baseName(file)}:${line}` : "";
  }
  return [
    { ...column("source", "Source", "text", fullLocation), label: shortLocation },
    column("file", "File", "text", (row) => getLocation(row)?.file || undefined),
    column("lineno", "Line", "id", (row) => getLocation(row)?.line),
  ];
}

/** An inlined instruction is shown at its innermost source line. */
export const [SOURCE, FILE, LINENO] = sourceColumns<InstructionInfo>(({ frames }) => frames[0]);

export const ADDRESS = field<InstructionInfo>("address", "Address", "hex", "As the linker placed it");
export const ASM = field<InstructionInfo>("asm", "Instruction", "text");
export const FUNCTION = field<Pick<InstructionInfo, "function">>("function", "Function", "text");
export const BINARY = field<Pick<InstructionInfo, "binary">>("binary", "Binary", "text");

/**
 * Lists the inlined calls around an instruction from the innermost outwards, as in
 * "mix at graph.c:23 < note at graph.c:31". Returns undefined if the instruction was not inlined.
 */
export function inlinedPath({ frames }: InstructionInfo): string | undefined {
  const calls = frames.slice(0, -1).map(({ inlined }, depth) => {
    const caller = frames[depth + 1];
    return `${inlined} at ${baseName(caller.file)}:${caller.line}`;
  });
  return calls.join(" < ") || undefined;
}
