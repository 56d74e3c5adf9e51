import { baseName } from "../../io/folders.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import { column, type Column, field } from "./columns.ts";

export function sourceColumns<Row>(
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
