// The columns that say where in the program a row is: its address, disassembly, function, binary and source
// line. Every report that lists instructions or source lines uses these columns. `column` and `field` take a
// column's key in TSV, its title, the format of its cells, and a description for users.
//
// An instruction's `frames` are not stack frames. They are its source line and the lines of the inlined calls
// around it, innermost first.

import { baseName } from "../../io/folders.ts";
import type { InstructionInfo } from "../../symbols/code-reader.ts";
import type { CellLink } from "./cell-link.ts";
import { column, type Column, field, hiddenInTerminal } from "./columns.ts";

interface SourceLocation {
  file?: string;
  line?: number;
}

/** A row about a function, or about the instruction at the link-time `address` in that function. */
interface CodeRow {
  function: string;
  address?: bigint;
}

export function linkToCode(row: CodeRow): CellLink {
  return { to: "code", function: row.function, address: row.address };
}

/** Returns three columns: `file:line` as one text, the file alone, and the line alone. */
export function sourceColumns<Row extends CodeRow>(
  getLocation: (row: Row) => SourceLocation | undefined,
): Column<Row>[] {
  function fullLocation(row: Row): string | undefined {
    const { file, line } = getLocation(row) ?? {};
    return file ? `${file}:${line}` : undefined;
  }
  function shortLocation(row: Row): string {
    const { file, line } = getLocation(row) ?? {};
    return file ? `${baseName(file)}:${line}` : "";
  }
  return [
    { ...column("source", "Source", "text", fullLocation), label: shortLocation, link: linkToCode },
    hiddenInTerminal(column("file", "File", "text", (row) => getLocation(row)?.file || undefined)),
    hiddenInTerminal(column("lineno", "Line", "id", (row) => getLocation(row)?.line)),
  ];
}

/** An inlined instruction is shown at its innermost source line. */
export const [SOURCE, FILE, LINENO] = sourceColumns<InstructionInfo>(({ frames }) => frames[0]);

export const ADDRESS: Column<InstructionInfo> = {
  ...field("address", "Address", "hex", "As the linker placed it"),
  link: linkToCode,
};
export const ASM: Column<InstructionInfo> = { ...field("asm", "Instruction", "text"), longTextWidth: 24 };
export const FUNCTION: Column<CodeRow> = {
  ...field("function", "Function", "text"),
  longTextWidth: 24,
  link: linkToCode,
};
export const BINARY: Column<{ binary: string }> = {
  ...field("binary", "Binary", "text"),
  longTextWidth: 14,
  link: ({ binary }) => ({ to: "functionsOfBinary", name: binary }),
};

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
