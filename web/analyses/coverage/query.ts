// Works out the code coverage of an instruction trace: for each function and each source file, how many of
// its lines ran, and how many of the outcomes of its conditional branches occurred. The coverage reports and
// the web page show the result. `visitCode` walks over all code of the binaries, whether it ran or not.
//
// An instruction's `site` holds its counts, and is undefined if the instruction did not run. Its `source` is
// its source line.

import { compare, getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { Site } from "../common/sites.ts";
import { visitCode, type VisitedInstruction } from "./visit-code.ts";

export interface CoverageCounts {
  /** The number of source lines that have code. */
  lines: number;
  /** The number of lines of which any instruction ran. */
  linesRun: number;
  /** The number of possible branch outcomes, which is two for each conditional branch. */
  directions: number;
  /** The number of those outcomes that occurred. */
  directionsRun: number;
}

export interface FunctionCoverage extends CoverageCounts {
  function: string;
  binary: string;
  /** The source file of the function's first instruction that has one. */
  file?: string;
  instructions: number;
  instructionsRun: number;
}

export interface FileCoverage extends CoverageCounts {
  file: string;
  /** For the number of each line that has code, this says whether the line ran. */
  hasLineRun: Map<number, boolean>;
}

export interface Coverage {
  functions: FunctionCoverage[];
  files: FileCoverage[];
  /** Sentences for the user about the code that could not be covered. */
  notes: string[];
}

/** A function's row while it is counted. Its lines can be in several files, so a key has line and file. */
interface FunctionCounter {
  row: FunctionCoverage;
  hasLineRun: Map<string, boolean>;
}

const NOTHING_COVERED: CoverageCounts = { lines: 0, linesRun: 0, directions: 0, directionsRun: 0 };

/** A conditional branch is either taken or not. */
export const OUTCOMES_PER_BRANCH = 2;

/** Returns how many of a conditional branch's outcomes occurred: 0, 1 or 2. */
export function countOutcomesSeen({ count, taken = 0 }: Pick<Site, "count" | "taken">): number {
  return Number(taken > 0) + Number(count > taken);
}

/** Counts one instruction's line. `hasLineRun` remembers the lines seen, so that each is counted once. */
function countLine<Key>(
  covered: CoverageCounts,
  hasLineRun: Map<Key, boolean>,
  line: Key,
  hasRun: boolean,
): void {
  const hadRun = hasLineRun.get(line);
  if (hadRun === undefined) covered.lines++;
  if (hasRun && !hadRun) covered.linesRun++;
  hasLineRun.set(line, hasRun || hadRun === true);
}

function countBranch(covered: CoverageCounts, { isConditionalBranch, site }: VisitedInstruction): void {
  if (!isConditionalBranch) return;
  covered.directions += OUTCOMES_PER_BRANCH;
  if (site) covered.directionsRun += countOutcomesSeen(site);
}

function addToFunction({ row, hasLineRun }: FunctionCounter, instruction: VisitedInstruction): void {
  const { source, site } = instruction;
  row.instructions++;
  if (site) row.instructionsRun++;
  countBranch(row, instruction);
  if (!source) return;
  row.file ??= source.file;
  countLine(row, hasLineRun, `${source.line} ${source.file}`, site !== undefined);
}

function addToFile(files: Map<string, FileCoverage>, instruction: VisitedInstruction): void {
  const { source, site } = instruction;
  if (!source) return;
  const row = getOrAdd(files, source.file, (): FileCoverage => ({
    file: source.file,
    hasLineRun: new Map(),
    ...NOTHING_COVERED,
  }));
  countLine(row, row.hasLineRun, source.line, site !== undefined);
  countBranch(row, instruction);
}

/** Functions that have source lines come first. Within each group, the functions that ran come first. */
function inReportOrder(a: FunctionCoverage, b: FunctionCoverage): number {
  return (
    Number(!a.file) - Number(!b.file) ||
    Number(!a.instructionsRun) - Number(!b.instructionsRun) ||
    compare(a.binary, b.binary) ||
    compare(a.function, b.function)
  );
}

export async function coverage(
  context: QueryContext,
  filter: ResolvedFilter,
  _options: object,
  control: Control,
): Promise<Coverage> {
  const files = new Map<string, FileCoverage>();
  const counters = new Map<number, FunctionCounter>();
  const notes = await visitCode(context, filter, control, ({ functionId, instructions }) => {
    const { name, binary } = context.symbols.nameOf(functionId);
    const counter = getOrAdd(counters, functionId, (): FunctionCounter => ({
      row: { function: name, binary, instructions: 0, instructionsRun: 0, ...NOTHING_COVERED },
      hasLineRun: new Map(),
    }));
    for (const instruction of instructions) {
      addToFunction(counter, instruction);
      addToFile(files, instruction);
    }
  });
  return {
    functions: Array.from(counters.values(), ({ row }) => row).sort(inReportOrder),
    files: [...files.values()].sort((a, b) => compare(a.file, b.file)),
    notes,
  };
}
