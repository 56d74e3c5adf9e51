// `sightline diff`: what changed from capture A to capture B, or between two ranges of time in one capture.
// With `--fail-above`, the command is a check for CI, and also gives a verdict: whether a total, such as the
// number of instructions, has grown by more than that percentage. program.ts turns the verdict into the exit
// status. A `Selected` is an open capture with a filter.

import {
  type Comparison,
  type ComparisonKey,
  describeTotal,
  formatGrowth,
  namedTotals,
} from "../../analyses/compare/change.ts";
import { changeReport } from "../../analyses/compare/columns.ts";
import { compareRuns } from "../../analyses/compare/compare.ts";
import { judgeRegression, type GateVerdict } from "../../analyses/compare/gate.ts";
import type { Selected } from "../../engine/index.ts";
import { printable } from "../../export/text-tables.ts";
import type { Platform } from "../../io/platform.ts";
import { filterFromOptions } from "../filter-from-options.ts";
import type { TimeFilter } from "../option-parsers.ts";
import type { CommonOptions } from "../options.ts";
import { type CommandContext, withSession } from "../session.ts";
import { writeNotes, writeReport } from "../tables.ts";

export interface DiffOptions extends CommonOptions {
  by: ComparisonKey;
  limit?: number;
  normalize?: boolean;
  failAbove?: number;
  timeA?: TimeFilter;
  timeB?: TimeFilter;
  symbolsA?: string[];
  symbolsB?: string[];
}

const MAX_DOUBTS = 5;

/**
 * A doubt says that a capture lacks data, such as dropped samples, which could hide a regression or make a
 * false one appear. `limit` is the percentage of `--fail-above`.
 */
function printVerdict({ regressions, doubts }: GateVerdict, limit?: number): void {
  for (const [what, change] of regressions) {
    console.error(
      `sightline: regression: ${what.toLowerCase()} ${formatGrowth(change)}, above the limit of ${limit}%.`,
    );
  }
  if (doubts.length === 0) return;
  console.error(
    `sightline: cannot tell whether there is a regression above ${limit}%, because a capture is incomplete.`,
  );
  for (const { message, fix } of doubts.slice(0, MAX_DOUBTS)) {
    console.error(`  ${printable(message)}\n    ${printable(fix)}`);
  }
}

async function judge(before: Selected, after: Selected, options: DiffOptions): Promise<GateVerdict> {
  if (options.failAbove !== undefined) return judgeRegression(before, after, options.failAbove, options);
  return { comparison: await compareRuns(before, after, options), regressions: [], doubts: [] };
}

async function writeComparison(
  context: CommandContext,
  comparison: Comparison,
  limit?: number,
): Promise<void> {
  if (context.format === "table")
    await context.write(`${namedTotals(comparison).map(describeTotal).join("\n")}\n\n`);
  await writeReport(context, changeReport(comparison), limit);
  await writeNotes(context, comparison.notes);
}

/** Without `--fail-above`, the verdict has neither regressions nor doubts. */
export async function diff(
  platform: Platform,
  pathA: string,
  pathB: string | undefined,
  options: DiffOptions,
): Promise<GateVerdict> {
  const { time, symbols = [], symbolsA = [], symbolsB = [] } = options;
  const optionsA = { ...options, time: options.timeA ?? time, symbols: [...symbols, ...symbolsA] };
  const optionsB = { ...options, time: options.timeB ?? time, symbols: [...symbols, ...symbolsB] };
  const inputs = [pathA, pathB ?? pathA, ...symbolsA, ...symbolsB];
  const verdict = await withSession(platform, inputs, options, async (session) => {
    const before = await session.open(pathA, optionsA);
    // With one capture, both sides share it and differ only in their filters.
    const after =
      pathB === undefined
        ? { ...before, filter: await filterFromOptions(before.capture, optionsB, before.control) }
        : await session.open(pathB, optionsB);
    const judged = await judge(before, after, options);
    if (judged.comparison) await writeComparison(after, judged.comparison, options.limit);
    return judged;
  });
  printVerdict(verdict, options.failAbove);
  return verdict;
}
