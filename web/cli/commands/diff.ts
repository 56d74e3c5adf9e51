import {
  type Compared,
  describeTotal,
  formatGrowth,
  regressions,
  totalsOf,
} from "../../engine/compare/change.ts";
import { compareRuns } from "../../engine/compare/compare.ts";
import type { Host } from "../../engine/host.ts";
import { changeReport } from "../../engine/tables/changes.ts";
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

/** Returns whether the gate lets the second run pass. */
export async function diff(
  host: Host,
  pathA: string,
  pathB: string | undefined,
  options: DiffOptions,
): Promise<boolean> {
  const { time, symbols = [], symbolsA = [], symbolsB = [], failAbove } = options;
  const a = { ...options, time: options.timeA ?? time, symbols: [...symbols, ...symbolsA] };
  const b = { ...options, time: options.timeB ?? time, symbols: [...symbols, ...symbolsB] };
  const inputs = [pathA, pathB ?? pathA, ...symbolsA, ...symbolsB];
  const failures = await withSession(host, inputs, options, async (session) => {
    const before = await session.open(pathA, a);
    const after =
      pathB === undefined
        ? { ...before, filter: await filterOf(before.capture, b, before.control) }
        : await session.open(pathB, b);
    const comparison = await compareRuns(before, after, options);
    if (options.format === "table")
      await after.write(`${totalsOf(comparison).map(describeTotal).join("\n")}\n\n`);
    await writeReport(after, changeReport(comparison), options.limit, ONLY_FOR_PROGRAMS);
    await writeNotes(after, comparison.notes);
    return failAbove === undefined ? [] : regressions(comparison, failAbove);
  });
  for (const [what, change] of failures)
    console.error(
      `sightline: regression: ${what.toLowerCase()} ${formatGrowth(change)}, above the limit of ${failAbove}%.`,
    );
  return !failures.length;
}
