// Exports coverage as an LCOV tracefile, which `genhtml` reads. It has one record for each source file, with
// the counts of its functions, branches and lines; the manual page geninfo(1) describes the format. Other
// tools read the file, so its format must not change.

import type { FileCounts } from "../analyses/coverage/line-counts.ts";
import { QUERIES } from "../analyses/index.ts";
import { compare, getOrAdd } from "../base/collections.ts";
import { InputError } from "../base/input-error.ts";
import { type Exporter, type ExportTarget, NOTHING_RAN_ERROR, writeLines } from "./exporter.ts";
import { printable } from "./text-tables.ts";

/**
 * The counts of one source file. `lines` has how often each line ran, and `functions` has each function's
 * line and count by its name. `branches` lists for each line its conditional branches, each with how often it
 * ran (`count`) and how often it was `taken`.
 */
type Coverage = Pick<FileCounts, "lines" | "functions" | "branches">;

function emptyCoverage(): Coverage {
  return { lines: new Map(), functions: new Map(), branches: new Map() };
}

function addCoverage(total: Coverage, { lines, functions, branches }: Coverage): void {
  for (const [line, count] of lines) total.lines.set(line, (total.lines.get(line) ?? 0) + count);
  for (const [name, { line, count }] of functions) {
    const functionTotal = getOrAdd(total.functions, name, () => ({ line, count: 0 }));
    functionTotal.count += count;
  }
  // A line's branches are in the order of their addresses, and are matched by their places in that order.
  for (const [line, branchesOfLine] of branches) {
    const branchTotals = getOrAdd(total.branches, line, () => []);
    for (const [index, { count, taken }] of branchesOfLine.entries()) {
      const earlier = branchTotals.at(index) ?? { count: 0, taken: 0 };
      branchTotals[index] = { count: earlier.count + count, taken: earlier.taken + taken };
    }
  }
}

function sortedByLine<Value>(valuesByLine: Map<number, Value>): [line: number, value: Value][] {
  return [...valuesByLine].sort(([a], [b]) => a - b);
}

/**
 * Yields each function's line (FN) and count (FNDA), and the numbers of functions found (FNF) and hit (FNH).
 */
function* functionEntries(functions: Coverage["functions"]): Generator<string> {
  // A comma would end the name.
  const sorted = [...functions]
    .map(([name, { line, count }]) => ({ name: printable(name).replaceAll(",", "_"), line, count }))
    .sort((a, b) => a.line - b.line || compare(a.name, b.name));
  for (const { line, name } of sorted) yield `FN:${line},${name}`;
  for (const { count, name } of sorted) yield `FNDA:${count},${name}`;
  yield `FNF:${sorted.length}`;
  yield `FNH:${sorted.filter(({ count }) => count).length}`;
}

/**
 * Yields both outcomes of each branch (BRDA), taken first, and the numbers of outcomes found (BRF) and hit
 * (BRH).
 */
function* branchEntries(branches: Coverage["branches"]): Generator<string> {
  let outcomesFound = 0;
  let outcomesHit = 0;
  for (const [line, branchesOfLine] of sortedByLine(branches)) {
    for (const [block, { count, taken }] of branchesOfLine.entries()) {
      for (const [outcome, outcomeCount] of [taken, count - taken].entries()) {
        // A dash means that the branch instruction itself never ran.
        yield `BRDA:${line},${block},${outcome},${count ? outcomeCount : "-"}`;
        outcomesFound++;
        if (outcomeCount > 0) outcomesHit++;
      }
    }
  }
  yield `BRF:${outcomesFound}`;
  yield `BRH:${outcomesHit}`;
}

/** Yields each line's count (DA), and the numbers of lines found (LF) and hit (LH). */
function* lineEntries(lines: Coverage["lines"]): Generator<string> {
  for (const [line, count] of sortedByLine(lines)) yield `DA:${line},${count}`;
  yield `LF:${lines.size}`;
  yield `LH:${[...lines.values()].filter(Boolean).length}`;
}

function* tracefileLines(coverageByPath: Map<string, Coverage>): Generator<string> {
  const sortedByPath = [...coverageByPath].sort(([a], [b]) => compare(a, b));
  for (const [path, { functions, branches, lines }] of sortedByPath) {
    // A record starts with the name of the test, which is empty, and the path of the source file.
    yield "TN:";
    yield `SF:${printable(path)}`;
    yield* functionEntries(functions);
    yield* branchEntries(branches);
    yield* lineEntries(lines);
    yield "end_of_record";
  }
}

/**
 * Returns the path to write for a source file. genhtml reads the sources, so a file that was found on disk
 * gets its path there. Any other file gets the path that the DWARF has.
 */
function pathForGenhtml({ file, found }: FileCounts): string {
  // `found` is the source file, if the user has supplied it. A member of an archive has a `start` above 0,
  // and its `path` is the archive's, which is of no use to genhtml.
  if (found?.start === 0 && "path" in found.location) return found.location.path;
  return file;
}

export function createLcovExporter(target: ExportTarget): Exporter {
  const coverageByPath = new Map<string, Coverage>();
  const problems = new Set<string>();
  return {
    async add({ capture, filter, control }) {
      const { files, notes } = await capture.query(QUERIES.lineCounts, filter, {}, control);
      for (const note of notes) problems.add(note);
      for (const file of files)
        addCoverage(getOrAdd(coverageByPath, pathForGenhtml(file), emptyCoverage), file);
    },
    async finish() {
      if (coverageByPath.size === 0) {
        const [firstProblem] = problems;
        if (!firstProblem) throw NOTHING_RAN_ERROR;
        throw new InputError("LCOV needs source lines, and the code that ran has none.", firstProblem);
      }
      for (const problem of problems) target.note(problem);
      await writeLines(target.write, tracefileLines(coverageByPath));
    },
  };
}
