import { compare } from "../collections.ts";
import type { Axis } from "../enums.ts";
import type { ResolvedFilter } from "../filter.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "../queries/context.ts";
import { courseOf } from "./course.ts";
import { surveyOf } from "./survey.ts";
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
  const course = await courseOf(context, axis, control);
  const survey = await surveyOf(context, course, filter, control);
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
  return { axis: course.axis, functions: survey.functions, edges };
}
