// Finds the insights (sentences of advice about the program, for the web page and the command line) that come
// from the single calls and branches in an instruction trace. They are about calls that took far longer than
// the other calls of their function, and about hot loops.
//
// Lengths are on an axis: time, cycles or instructions. A call's work is its length without the time in which
// its thread's own code did not run. A position is the number of instructions that a thread has run so far.
// `wholeCalls` has each function's sums over the calls that the trace shows from start to end.

import { compare, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { formatCount } from "../../base/format.ts";
import type { Axis } from "../../core/enums.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { Call } from "../common/call.ts";
import type { Insight } from "../common/insight.ts";
import { formatLength } from "./format.ts";
import { findHotLoops } from "./hot-loops.ts";
import type { CallStatistics } from "./statistics-builder.ts";
import { statisticsOf } from "./statistics.ts";
import { type ThreadIndex, threadIndexOf } from "./thread-index.ts";

/** The longest call of a function, set against the function's other calls. */
interface Outlier {
  call: Call;
  otherCalls: number;
  meanOfOthers: number;
  /** How much more work the call did than that mean. */
  excess: number;
}

const MAX_INSIGHTS_OF_A_KIND = 2;
/** A call is an outlier only if its function has at least this many calls. */
const MIN_CALLS = 10;
/** An outlier does at least this many times the mean work of the other calls. */
const MIN_FACTOR = 8;
/** An outlier's excess is at least as long as this many instructions usually take. */
const MIN_EXCESS_INSTRUCTIONS = 10_000;

function findOutliers({ scale }: ThreadIndex, { wholeCalls }: CallStatistics): Outlier[] {
  // `scale.rate` is the usual length of one instruction, in time, cycles or instructions.
  const minExcess = MIN_EXCESS_INSTRUCTIONS * scale.rate;
  const outliers: Outlier[] = [];
  for (const { calls, work, longest } of wholeCalls.values()) {
    if (calls < MIN_CALLS) continue;
    const otherCalls = calls - 1;
    const meanOfOthers = (work - longest.work) / otherCalls;
    const excess = longest.work - meanOfOthers;
    if (meanOfOthers > 0 && longest.work >= MIN_FACTOR * meanOfOthers && excess >= minExcess) {
      outliers.push({ call: longest, otherCalls, meanOfOthers, excess });
    }
  }
  return outliers;
}

function isInside(inner: Call, outer: Call): boolean {
  const overlaps = inner.position < outer.endPosition && outer.position < inner.endPosition;
  return inner.tid === outer.tid && overlaps && inner.depth > outer.depth;
}

/** Returns the insights about slow calls, with the greatest excess first. */
function findSlowCalls(threadIndex: ThreadIndex, statistics: CallStatistics): Insight[] {
  const { axis } = threadIndex;
  const allWork = sum([...statistics.functions.values()].map(({ selfWork }) => selfWork));
  const outliers = findOutliers(threadIndex, statistics);
  // A slow callee makes its callers slow too. Only the outermost slow call is reported, because users know
  // its function best.
  const outermost = outliers.filter(({ call }) => !outliers.some((other) => isInside(call, other.call)));
  outermost.sort((a, b) => b.excess - a.excess || compare(a.call.function, b.call.function));
  return outermost.map(({ call, otherCalls, meanOfOthers }) => {
    const aboutCall = `one call of \`${call.function}\` ran for ${formatLength(axis, call.work)}`;
    const aboutOthers = `its other ${formatCount(otherCalls)} for ${formatLength(axis, meanOfOthers)} on average`;
    return {
      kind: "slow-call",
      share: call.work / allWork,
      // The text follows the figure, as in "12× the usual: …".
      figure: `${formatCount(call.work / meanOfOthers)}×`,
      text: `the usual: ${aboutCall}, and ${aboutOthers}.`,
      advice: "See what it did that they did not.",
      evidence: { call },
    };
  });
}

export async function callInsights(
  context: QueryContext,
  filter: ResolvedFilter,
  { axis }: { axis?: Axis },
  control: Control,
): Promise<Insight[]> {
  const threadIndex = await threadIndexOf(context, axis, control);
  const statistics = await statisticsOf(context, threadIndex, filter, control);
  const slowCalls = findSlowCalls(threadIndex, statistics);
  const hotLoops = await findHotLoops(context, statistics.blocks);
  return [...slowCalls.slice(0, MAX_INSIGHTS_OF_A_KIND), ...hotLoops.slice(0, MAX_INSIGHTS_OF_A_KIND)];
}
