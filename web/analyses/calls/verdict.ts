// Puts the explanation of a slow call into sentences, for `sightline why` and for the web page. The
// explanation compares the call with the typical call of its function, which is the call of median length.
//
// Its `rows` are the nodes of the call tree, and the first row is the whole call. A row's `excess` is how
// much longer a callee took in the slow call, and its `level` is its depth below that call. Lengths are on an
// axis: time, cycles or instructions.

import { formatHex, formatShare, plural } from "../../base/format.ts";
import { SOURCE } from "../common/code-columns.ts";
import { cellText } from "../common/columns.ts";
import type { Difference } from "./difference-tree.ts";
import type { Explanation } from "./explain.ts";
import type { BranchOutcome, DivergenceResult } from "./divergence.ts";
import { formatLength } from "./format.ts";

/** Returns a clause about a callee that the slow call called more often, or else an empty string. */
function describeExtraCalls({ slow, typical }: Difference): string {
  if (typical.calls === 0) return ", which the typical call does not have";
  if (slow.calls > typical.calls) return `, with ${plural(slow.calls, "call")} against ${typical.calls}`;
  return "";
}

function describeBlame({ rows, spentIn }: Explanation): string {
  const blamed = rows.find(({ isBlamed }) => isBlamed);
  if (!blamed) return "It is not slow.";
  if (blamed.level === 0) return "No one callee makes up most of the difference.";
  const [wholeCall] = rows;
  const share = formatShare(Math.min(1, blamed.excess / wholeCall.excess));
  const blame = `${share} of the difference is \`${blamed.function}\`${describeExtraCalls(blamed)}.`;
  return spentIn ? `${blame} Most of that is in \`${spentIn}\`.` : blame;
}

/** Says how long the call took and what is to blame. The names of functions are between backticks. */
export function describeVerdict(explanation: Explanation): string {
  const { axis, call, typical, count } = explanation;
  const aboutCall = `This call of \`${call.function}\` took ${formatLength(axis, call.axisLength)}`;
  if (!typical) return `${aboutCall}. The selection has no other to compare it with.`;
  const aboutTypical = `the typical one of ${plural(count, "call")} ${formatLength(axis, typical.axisLength)}`;
  return `${aboutCall}, and ${aboutTypical}. ${describeBlame(explanation)}`;
}

/**
 * Says what one of the calls did at the branch at which they diverged, as in "took it, to parse (json.c:12)".
 */
export function describeBranchOutcome({ to, taken }: BranchOutcome): string {
  const target = to
    ? `${to.function} (${cellText(SOURCE, to) || formatHex(to.address)})`
    : "the end of the call";
  if (taken === undefined) return `went to ${target}`;
  return taken ? `took it, to ${target}` : `did not take it, to ${target}`;
}

/** What to say if no divergence was found. */
export const NO_DIVERGENCE: Record<Exclude<DivergenceResult, object>, string> = {
  same: "Both calls ran the same instructions.",
  unknown: "Both calls ran the same instructions for as far as they were compared.",
};
