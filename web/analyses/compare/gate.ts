// The regression gate behind `sightline diff --fail-above`: it decides whether the later of two runs costs
// more than a limit allows. A capture can lack some of its run, such as lost samples. The gate passes or
// fails only if those losses cannot change the outcome, and otherwise it says why it cannot judge.
//
// A side is one of the two compared runs: a capture (a perf.data) with a filter. A finding is a known problem
// of a capture, with its fix.

import { sum } from "../../base/collections.ts";
import { InputError } from "../../base/input-error.ts";
import type { Selected } from "../../engine/index.ts";
import { type Change, type Comparison, type NamedTotal, findRegressions, namedTotals } from "./change.ts";
import { type CompareOptions, compareRuns } from "./compare.ts";
import { BINARY_FINDINGS, findLosses, type Loss } from "./losses.ts";
import { findScales } from "./scales.ts";

/** A reason why the gate cannot judge, and what the user can do about it. */
interface Doubt {
  message: string;
  fix: string;
}

export interface GateVerdict {
  /** This is absent if the losses leave nothing to compare. */
  comparison?: Comparison;
  /** The totals that are above the limit, whatever was lost. */
  regressions: NamedTotal[];
  /** There are doubts only if no regression is certain and the losses could hide a regression or fake one. */
  doubts: Doubt[];
}

function aboutCapture({ capture }: Selected, { message, fix }: Doubt): Doubt {
  return { message: `${capture.info.name}: ${message}`, fix };
}

/** Lists a side's missing binaries. They can be the reason why a filter by function selected nothing. */
function doubtsAboutBinaries(side: Selected): Doubt[] {
  const { findings } = side.capture.health();
  return findings.filter(({ id }) => BINARY_FINDINGS.has(id)).map((finding) => aboutCapture(side, finding));
}

/**
 * Returns the comparison with the totals that it would have if one side had counted all that it lost.
 * `scaleFactor` converts that side's counts to the unit of the comparison. `execution` is SPE's execution
 * latency.
 */
function addLossesToTotals(
  comparison: Comparison,
  side: "before" | "after",
  losses: Loss[],
  scaleFactor: number,
): Comparison {
  function addLost(change: Change, amount: "count" | "execution"): Change {
    const lost = scaleFactor * sum(losses.map((loss) => loss[amount]));
    return { ...change, [side]: change[side] + lost };
  }
  const { count, execution } = comparison.total;
  return {
    ...comparison,
    total: { count: addLost(count, "count"), execution: execution && addLost(execution, "execution") },
  };
}

/** A total is a regression if it has grown by more than `maxPercent`, and by more than sampling noise. */
export async function judgeRegression(
  before: Selected,
  after: Selected,
  maxPercent: number,
  options: CompareOptions,
): Promise<GateVerdict> {
  const { source, factors } = findScales(before, after);
  const lostBefore = await findLosses(before, source);
  const lostAfter = await findLosses(after, source);
  const doubtsBefore = lostBefore.map(({ finding }) => aboutCapture(before, finding));
  const doubtsAfter = lostAfter.map(({ finding }) => aboutCapture(after, finding));
  const allDoubts = [...doubtsBefore, ...doubtsAfter];

  let comparison: Comparison;
  try {
    comparison = await compareRuns(before, after, { ...options, withCallees: true });
  } catch (error) {
    const causes = allDoubts.length ? allDoubts : [before, after].flatMap(doubtsAboutBinaries);
    if (!(error instanceof InputError) || !causes.length) throw error;
    return { regressions: [], doubts: [error, ...causes] };
  }
  // Normalizing scales one side by the other's total, so a loss on either side moves every figure.
  if (options.normalize && allDoubts.length) return { comparison, regressions: [], doubts: allDoubts };

  // A regression is certain if it remains when the earlier run is given all that it may have lost.
  const bestCase = addLossesToTotals(comparison, "before", lostBefore, factors.before);
  const certainNames = new Set(findRegressions(bestCase, maxPercent).map(([name]) => name));
  if (certainNames.size) {
    const certain = namedTotals(comparison).filter(([name]) => certainNames.has(name));
    return { comparison, regressions: certain, doubts: [] };
  }

  // The earlier run's losses can fake a regression, and the later run's losses can hide one.
  const worstCase = addLossesToTotals(comparison, "after", lostAfter, factors.after);
  const doubts: Doubt[] = [];
  if (findRegressions(comparison, maxPercent).length) doubts.push(...doubtsBefore);
  if (findRegressions(worstCase, maxPercent).length) doubts.push(...doubtsAfter);
  return { comparison, regressions: [], doubts };
}
