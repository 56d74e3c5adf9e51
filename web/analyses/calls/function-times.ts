import { compare } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { Axis } from "../../core/enums.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import { surveyOf } from "./survey.ts";
import { threadIndexOf } from "./thread-index.ts";
import type { Inclusive, Totals } from "./timed-tree.ts";

export interface Edge extends Inclusive {
  caller: string;
  callerBinary: string;
  callee: string;
  calleeBinary: string;
}

export interface FunctionTimes extends Pick<Totals, "functions"> {
  axis: Axis;
  /** From each caller to each callee, the costliest first, and pauses last. */
  edges: Edge[];
}

export async function functionTimes(
  context: QueryContext,
  filter: ResolvedFilter,
  { axis }: { axis?: Axis },
  control: Control,
): Promise<FunctionTimes> {
  const threadIndex = await threadIndexOf(context, axis, control);
  const survey = await surveyOf(context, threadIndex, filter, control);
  const edges = [...survey.edges.values()]
    .filter(({ caller, instructions, calls }) => caller >= 0 && (instructions || calls))
    .map(({ caller, callee, ...counts }): Edge => {
      const [from, to] = [caller, callee].map((id) => context.symbols.nameOf(id));
      return {
        ...counts,
        caller: from.name,
        callerBinary: from.binary,
        callee: to.name,
        calleeBinary: to.binary,
      };
    })
    .sort(
      (a, b) =>
        Number(!a.instructions) - Number(!b.instructions) ||
        b.work - a.work ||
        b.instructions - a.instructions ||
        compare(a.caller, b.caller) ||
        compare(a.callee, b.callee),
    );
  return { axis: threadIndex.axis, functions: survey.functions, edges };
}
