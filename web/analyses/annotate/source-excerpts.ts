// Makes the source view of an annotated function: the parts of the source files that its instructions come
// from, with the counts of each line and, for instruction trace, whether the line ran.
//
// An instruction's `frames` are not stack frames. They are its source line and the lines of the inlined calls
// around it, innermost first.

import { getOrAdd, sum } from "../../base/collections.ts";
import type { SourceFrame } from "../../core/inspector.ts";
import { addPeriods, type Counted, type QueryContext, weightOf } from "../../engine/index.ts";
import type { InstructionRow, Site } from "../common/sites.ts";
import { countOutcomesSeen, type CoverageCounts, OUTCOMES_PER_BRANCH } from "../coverage/query.ts";

export interface SourceLine extends Pick<Counted, "period" | "otherEvents"> {
  line: number;
  text?: string;
  /** The count of the line's instructions, including those of the calls that were inlined there. */
  count: number;
  /**
   * The weight by which the line is coloured. For SPE samples it is the cycles from issue to completion of
   * those instructions, for ordinary samples their period, and for instruction trace their count.
   */
  heat: number;
  /**
   * Only instruction trace shows coverage. A line has run "partly" if one of its conditional branches was
   * never taken, or always taken.
   */
  coverage?: "ran" | "partly" | "missed";
}

/**
 * Consecutive lines of a source file. If the file was not found, the excerpt has only the lines with code,
 * and no text.
 */
export interface SourceExcerpt {
  file: string;
  isFound: boolean;
  lines: SourceLine[];
}

type Instruction = InstructionRow & Pick<Site, "taken">;
type LinesByNumber = Map<number, SourceLine>;

/** An excerpt has this many lines before its first line of code and after its last. */
const CONTEXT_LINES = 2;
/** Lines of code that are further apart than this go into separate excerpts. */
const MAX_LINE_DISTANCE = 12;

/**
 * Counts each instruction for its own line, and for the line of every inlined call around it. Returns the
 * counted lines by file.
 */
function countLines(instructions: (Pick<Instruction, "frames"> & Counted)[]): Map<string, LinesByNumber> {
  const files = new Map<string, LinesByNumber>();
  for (const instruction of instructions) {
    // The frames are reversed so that the function's own file becomes the first in `files`. A line that is
    // among the frames more than once counts the instruction only once.
    const frames = new Map(
      instruction.frames.toReversed().map((frame) => [`${frame.file}:${frame.line}`, frame]),
    );
    for (const { file, line } of frames.values()) {
      if (!line || !file) continue;
      const lines = getOrAdd(files, file, (): LinesByNumber => new Map());
      const counted = getOrAdd(lines, line, () => ({ line, count: 0, heat: 0 }));
      counted.count += instruction.count;
      addPeriods(counted, instruction);
      counted.heat += weightOf(instruction);
    }
  }
  return files;
}

/** Groups lines, which must be in ascending order, into ranges of nearby line numbers. */
function nearbyRanges(lines: SourceLine[]): { first: number; last: number }[] {
  const ranges: { first: number; last: number }[] = [];
  for (const { line } of lines) {
    const current = ranges.at(-1);
    if (current && line - current.last <= MAX_LINE_DISTANCE) current.last = line;
    else ranges.push({ first: line, last: line });
  }
  return ranges;
}

/** `text` has the lines of the file, and is undefined if the file was not found. */
function fileExcerpts(file: string, text: string[] | undefined, counted: LinesByNumber): SourceExcerpt[] {
  const linesWithCode = [...counted.values()].sort((a, b) => a.line - b.line);
  if (!text) return [{ file, isFound: false, lines: linesWithCode }];
  return nearbyRanges(linesWithCode).map(({ first, last }) => {
    const firstShown = Math.max(1, first - CONTEXT_LINES);
    // The context stops at the end of the file, but a line with code is shown even if it lies beyond.
    const lastShown = Math.max(last, Math.min(last + CONTEXT_LINES, text.length));
    const lines: SourceLine[] = [];
    for (let line = firstShown; line <= lastShown; line++) {
      lines.push({ line, count: 0, heat: 0, ...counted.get(line), text: text[line - 1] });
    }
    return { file, isFound: true, lines };
  });
}

/**
 * Returns the excerpts for these instructions, and sets each one's `source` to the text of its innermost
 * line. `otherLines` has the `frames` of further code, which has no counts.
 */
export async function readSourceExcerpts(
  { sourceFiles }: QueryContext,
  instructions: (Instruction & { source?: string })[],
  otherLines: SourceFrame[][],
): Promise<SourceExcerpt[]> {
  const excerpts: SourceExcerpt[] = [];
  const uncounted = otherLines.map((frames) => ({ frames, count: 0 }));
  for (const [file, counted] of countLines([...uncounted, ...instructions])) {
    const text = await sourceFiles.readLines(file);
    for (const instruction of instructions) {
      const innermost = instruction.frames.at(0);
      if (innermost?.file === file) instruction.source = text?.[innermost.line - 1];
    }
    excerpts.push(...fileExcerpts(file, text, counted));
  }
  return excerpts;
}

/**
 * Sets the `coverage` of the excerpts' lines, and returns the function's totals. As in the coverage report,
 * the totals count an instruction only for its innermost line. Their `directions` are the outcomes of
 * conditional branches.
 */
export function markCoverage(instructions: Instruction[], excerpts: SourceExcerpt[]): CoverageCounts {
  const innermostLines = new Map<string, { hasRun: boolean; lacksOutcome: boolean }>();
  for (const instruction of instructions) {
    const frame = instruction.frames.at(0);
    if (!frame?.line) continue;
    const key = `${frame.file}:${frame.line}`;
    const state = getOrAdd(innermostLines, key, () => ({ hasRun: false, lacksOutcome: false }));
    if (instruction.count > 0) state.hasRun = true;
    if (instruction.conditional && countOutcomesSeen(instruction) < OUTCOMES_PER_BRANCH)
      state.lacksOutcome = true;
  }
  for (const { file, lines } of excerpts) {
    for (const shown of lines) {
      const state = innermostLines.get(`${file}:${shown.line}`);
      if (shown.count) shown.coverage = state?.lacksOutcome ? "partly" : "ran";
      else if (state) shown.coverage = "missed";
    }
  }
  const branches = instructions.filter(({ conditional }) => conditional);
  return {
    lines: innermostLines.size,
    linesRun: [...innermostLines.values()].filter(({ hasRun }) => hasRun).length,
    directions: OUTCOMES_PER_BRANCH * branches.length,
    directionsRun: sum(branches.map(countOutcomesSeen)),
  };
}
