// Counts how often each function, source line and conditional branch ran in an instruction trace, by source
// file. Coverage is exported in the formats of other tools, such as LCOV, from these counts.
//
// An instruction's `site` holds its counts, and is undefined if the instruction did not run. Its `source` is
// its source line. `visitCode` walks over all code, whether it ran or not, in contiguous ranges of one
// function each. A range's `image` is the numeric ID of its binary, and its `offset` counts in that file.

import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { FileRef } from "../../io/platform.ts";
import { visitCode, type VisitedRange } from "./visit-code.ts";

export interface FileCounts {
  /** The path as the DWARF has it. */
  file: string;
  /** The file itself, if it is among the sources that the user gave. */
  found?: FileRef;
  /** How often each line with code ran, by its number. */
  lines: Map<number, number>;
  /** The first line of each function and how often the function was entered, by its mangled name. */
  functions: Map<string, { line: number; count: number }>;
  /**
   * The conditional branches of each line, in the order of their addresses: how often each ran and was taken.
   */
  branches: Map<number, { count: number; taken: number }[]>;
}

interface LineCounts {
  files: FileCounts[];
  /** Sentences for the user about the code that could not be covered. */
  notes: string[];
}

type CountsByFile = Map<string, FileCounts>;

function countsForFile(files: CountsByFile, file: string): FileCounts {
  return getOrAdd(files, file, () => ({ file, lines: new Map(), functions: new Map(), branches: new Map() }));
}

/**
 * Within one range of a function's code, a line has run as often as its most frequent instruction. If a line
 * has code in several ranges, as when it is inlined, the counts of the ranges add up.
 */
function addLinesAndBranches(files: CountsByFile, { instructions }: VisitedRange): void {
  const highestCounts = new Map<FileCounts, Map<number, number>>();
  for (const { source, isConditionalBranch, site } of instructions) {
    if (!source) continue;
    const { count = 0, taken = 0 } = site ?? {};
    const fileCounts = countsForFile(files, source.file);
    const highestByLine = getOrAdd(highestCounts, fileCounts, () => new Map<number, number>());
    highestByLine.set(source.line, Math.max(count, highestByLine.get(source.line) ?? 0));
    if (isConditionalBranch) getOrAdd(fileCounts.branches, source.line, () => []).push({ count, taken });
  }
  for (const [{ lines }, highestByLine] of highestCounts) {
    for (const [line, count] of highestByLine) lines.set(line, (lines.get(line) ?? 0) + count);
  }
}

/** If the range begins with a function's first instruction, that instruction's runs count as its calls. */
async function addFunctionEntry(
  { code, symbols }: QueryContext,
  files: CountsByFile,
  range: VisitedRange,
): Promise<void> {
  const { functionId, image, offset, instructions } = range;
  // A part such as `foo.cold` has a symbol, but is no function of the source.
  const isWholeFunction = symbols.frameFunction(functionId) === functionId;
  const isEntry = isWholeFunction && symbols.nameOf(functionId).address === symbols.addressOf(image, offset);
  if (!isEntry || !instructions.some(({ source }) => source)) return;

  const { frames } = await code.describeInstruction(image, offset);
  // `frames` has the source line and the lines of the inlined calls around it, so the last is the function's
  // own.
  const outermost = frames.at(-1);
  if (!outermost?.line) return;
  const { functions } = countsForFile(files, outermost.file);
  const counted = getOrAdd(functions, symbols.symbolOf(functionId), () => ({
    line: outermost.line,
    count: 0,
  }));
  counted.count += instructions[0].site?.count ?? 0;
}

export async function lineCounts(
  context: QueryContext,
  filter: ResolvedFilter,
  _options: object,
  control: Control,
): Promise<LineCounts> {
  const files: CountsByFile = new Map();
  const notes = await visitCode(context, filter, control, async (range) => {
    addLinesAndBranches(files, range);
    await addFunctionEntry(context, files, range);
  });
  for (const counts of files.values()) counts.found = await context.sourceFiles.findFile(counts.file);
  return { files: [...files.values()].filter(({ lines }) => lines.size), notes };
}
