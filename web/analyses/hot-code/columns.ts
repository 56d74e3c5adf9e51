/** Tables of source lines, instructions and branches. */
import {
  ADDRESS,
  ASM,
  BINARY,
  FILE,
  FUNCTION,
  LINENO,
  SOURCE,
  sourceColumns,
} from "../common/code-columns.ts";
import type { Report } from "../common/columns.ts";
import { measureColumns } from "../common/cost-columns.ts";
import type { InstructionRow } from "../common/sites.ts";
import type { HotCode, SourceRow } from "./query.ts";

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
