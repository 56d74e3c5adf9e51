/** The regression gate: whether the later run costs more than a limit allows, or whether that cannot be told. */
import { sum } from "../../base/collections.ts";
import { InputError } from "../../base/input-error.ts";
import type { Selected } from "../../engine/index.ts";
import { type Change, type Comparison, regressions, totalsOf } from "./change.ts";
import { type CompareOptions, compareRuns } from "./compare.ts";
import { type Loss, lossesOf } from "./losses.ts";
import { scalesOf } from "./scales.ts";

/** Why the gate cannot decide. */
export interface Doubt {
  message: string;
  fix: string;
}

export interface Verdict {
  /** Absent where the losses leave nothing to compare. */
  comparison?: Comparison;
  /** The totals that are above the limit, whatever was lost. */
  regressions: [string, Change][];
  /** Empty unless no regression is certain and the losses could hide one. */
  doubts: Doubt[];
}

function doubtsOf({ capture }: Selected, losses: Loss[]): Doubt[] {
  return losses.map(({ finding }) => ({
    message: `${capture.info.name}: ${finding.message}`,
    fix: finding.fix,
  }));
}

/** The comparison as it would be if one side had done so much more. */
function withMore(
  comparison: Comparison,
  side: "before" | "after",
  losses: Loss[],
  factor: number,
): Comparison {
  const add = (change: Change, amount: "count" | "execution"): Change => ({
    ...change,
    [side]: change[side] + factor * sum(losses.map((loss) => loss[amount])),
  });
  const { count, execution } = comparison.total;
  return {
    ...comparison,
    total: { count: add(count, "count"), execution: execution && add(execution, "execution") },
  };
}

/** Without its binary a function is not found, and nothing may be left of a selection. */
function missingBinaries({ capture }: Selected): Doubt[] {
  return capture
    .health()
    .findings.filter(({ id }) => ["missing-binary", "build-id-mismatch", "unusable-binary"].includes(id))
    .map(({ message, fix }) => ({ message: `${capture.info.name}: ${message}`, fix }));
}

export async function gate(
  before: Selected,
  after: Selected,
  percent: number,
  options: CompareOptions,
): Promise<Verdict> {
  const { source, factors } = scalesOf(before, after);
  const [lostBefore, lostAfter] = [await lossesOf(before, source), await lossesOf(after, source)];
  const [doubtsBefore, doubtsAfter] = [doubtsOf(before, lostBefore), doubtsOf(after, lostAfter)];
  let comparison: Comparison;
  try {
    comparison = await compareRuns(before, after, { ...options, withCallees: true });
  } catch (error) {
    const known = [...doubtsBefore, ...doubtsAfter];
    const doubts = known.length ? known : [before, after].flatMap(missingBinaries);
    if (!(error instanceof InputError) || !doubts.length) throw error;
    return { regressions: [], doubts: [error, ...doubts] };
  }
  // Normalizing scales one side by the other's total, so a loss on either side moves every figure.
  if (options.normalize && (lostBefore.length || lostAfter.length))
    return { comparison, regressions: [], doubts: [...doubtsBefore, ...doubtsAfter] };

  const certain = new Set(
    regressions(withMore(comparison, "before", lostBefore, factors[0]), percent).map(([what]) => what),
  );
  if (certain.size)
    return {
      comparison,
      regressions: totalsOf(comparison).filter(([what]) => certain.has(what)),
      doubts: [],
    };
  const isSeen = regressions(comparison, percent).length > 0;
  const isPossible = regressions(withMore(comparison, "after", lostAfter, factors[1]), percent).length > 0;
  return {
    comparison,
    regressions: [],
    doubts: [...(isSeen ? doubtsBefore : []), ...(isPossible ? doubtsAfter : [])],
  };
}
