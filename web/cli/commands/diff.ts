import { type Compared, describeTotal, formatGrowth, totalsOf } from "../../analyses/compare/change.ts";
import { changeReport } from "../../analyses/compare/columns.ts";
import { compareRuns } from "../../analyses/compare/compare.ts";
import { gate, type Verdict } from "../../analyses/compare/gate.ts";
import { printable } from "../../export/text-tables.ts";
import type { Host } from "../../io/host.ts";
import type { TimeFilter } from "../filters.ts";
import { type CommonOptions, filterOf } from "../options.ts";
import { withSession } from "../run.ts";
import { writeNotes, writeReport } from "./report.ts";

export interface DiffOptions extends CommonOptions {
  by: Compared;
  limit?: number;
  normalize?: boolean;
  failAbove?: number;
  timeA?: TimeFilter;
  timeB?: TimeFilter;
  symbolsA?: string[];
  symbolsB?: string[];
}

const ONLY_FOR_PROGRAMS = /^(file|lineno|latency_.*)$/;

const MAX_DOUBTS = 5;

function writeVerdict({ regressions, doubts }: Verdict, limit?: number): void {
  for (const [what, change] of regressions)
    console.error(
      `sightline: regression: ${what.toLowerCase()} ${formatGrowth(change)}, above the limit of ${limit}%.`,
    );
  if (!doubts.length) return;
  console.error(
    `sightline: cannot tell whether there is a regression above ${limit}%, because a capture is incomplete.`,
  );
  for (const { message, fix } of doubts.slice(0, MAX_DOUBTS))
    console.error(`  ${printable(message)}\n    ${printable(fix)}`);
}

/** Without `--fail-above`, the verdict has neither regressions nor doubts. */
export async function diff(
  host: Host,
  pathA: string,
  pathB: string | undefined,
  options: DiffOptions,
): Promise<Verdict> {
  const { time, symbols = [], symbolsA = [], symbolsB = [], failAbove } = options;
  const a = { ...options, time: options.timeA ?? time, symbols: [...symbols, ...symbolsA] };
  const b = { ...options, time: options.timeB ?? time, symbols: [...symbols, ...symbolsB] };
  const inputs = [pathA, pathB ?? pathA, ...symbolsA, ...symbolsB];
  const verdict = await withSession(host, inputs, options, async (session) => {
    const before = await session.open(pathA, a);
    const after =
      pathB === undefined
        ? { ...before, filter: await filterOf(before.capture, b, before.control) }
        : await session.open(pathB, b);
    const found: Verdict =
      failAbove === undefined
        ? { comparison: await compareRuns(before, after, options), regressions: [], doubts: [] }
        : await gate(before, after, failAbove, options);
    const { comparison } = found;
    if (!comparison) return found;
    if (options.format === "table")
      await after.write(`${totalsOf(comparison).map(describeTotal).join("\n")}\n\n`);
    await writeReport(after, changeReport(comparison), options.limit, ONLY_FOR_PROGRAMS);
    await writeNotes(after, comparison.notes);
    return found;
  });
  writeVerdict(verdict, failAbove);
  return verdict;
}
