// `sightline why`: compares a slow call in an instruction trace with the typical call of the same function.
// It shows which callees took longer, and the branch at which the two calls first went different ways.
// That branch is called the divergence. The blamed work is the callee that is held responsible for the extra
// length, and the deciding divergence is the branch that led to that callee. The length of a call is measured
// on an axis: time, cycles or instructions.

import { differenceReport, indentedDifferenceReport } from "../../analyses/calls/columns.ts";
import type { Explanation } from "../../analyses/calls/explain.ts";
import type { Divergence } from "../../analyses/calls/divergence.ts";
import { describeBranchOutcome, NO_DIVERGENCE, describeVerdict } from "../../analyses/calls/verdict.ts";
import type { Call } from "../../analyses/common/call.ts";
import { SOURCE } from "../../analyses/common/code-columns.ts";
import { cellText } from "../../analyses/common/columns.ts";
import { QUERIES } from "../../analyses/index.ts";
import { formatHex } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { Axis } from "../../core/enums.ts";
import type { CommandContext } from "../session.ts";
import { writeLines, writeNotes, writeTable } from "../tables.ts";

/**
 * The format "table" leaves out a callee that is not blamed and is shorter than this fraction of the longer
 * of the two calls.
 */
const MIN_SHOWN_SHARE = 0.01;

/** Returns the slowest call of the named function, or else the call that stands out most among all. */
async function callToExplain(
  { capture, filter, control }: CommandContext,
  name: string | undefined,
  axis?: Axis,
): Promise<Call> {
  if (name !== undefined) {
    const { slowest } = await capture.query(QUERIES.durationHistogram, filter, { name, axis }, control);
    // `unseen` marks a call whose beginning or end is not in the trace, and the slowest call without it is
    // preferred. Failing that, the choice is the slowest call of which the trace shows at least one
    // instruction. A position counts the instructions that the thread has run.
    const call =
      slowest.find(({ unseen }) => !unseen) ??
      slowest.find(({ endPosition, position }) => endPosition > position);
    if (call) return call;
    throw new InputError(`No call of ${name} begins in the selection.`, "Widen the filters.");
  }
  // An insight is a remark on where the time goes. Its evidence can be a call that stands out.
  for (const { evidence } of await capture.query(QUERIES.callInsights, filter, { axis }, control))
    if ("call" in evidence) return evidence.call;
  throw new InputError(
    "No call stands out from the others of its function.",
    "Name a function with --function.",
  );
}

function describeDivergence(title: string, { branch, slow, typical }: Divergence): string[] {
  return [
    "",
    `${title}: ${branch.asm ?? ""} at ${formatHex(branch.address)} in ${branch.function} ${cellText(SOURCE, branch)}`.trimEnd(),
    `  This call ${describeBranchOutcome(slow)}. See --tid ${slow.tid} --from ${slow.position} of \`sightline instructions\`.`,
    `  A typical call ${describeBranchOutcome(typical)}.`,
  ];
}

function divergenceLines({ divergence, decidingDivergence }: Explanation): string[] {
  const lines: string[] = [];
  // A string in place of the first divergence says why none was found.
  if (typeof divergence === "string") lines.push("", NO_DIVERGENCE[divergence]);
  else if (divergence) lines.push(...describeDivergence("They first part at", divergence));
  if (decidingDivergence)
    lines.push(...describeDivergence("On the way to the blamed work, they part at", decidingDivergence));
  return lines;
}

/** `subject` is the name that `--function` gave, if any. */
export async function why(
  context: CommandContext,
  { subject, axis }: { subject?: string; axis?: Axis },
): Promise<void> {
  const { capture, filter, control } = context;
  const call = await callToExplain(context, subject, axis);
  const explanation = await capture.query(QUERIES.explain, filter, { call, axis }, control);
  if (context.format !== "table") {
    const { columns, rows } = differenceReport(explanation);
    await writeTable(context, columns, [rows]);
    return writeNotes(context, [
      describeVerdict(explanation),
      ...divergenceLines(explanation).filter(Boolean),
    ]);
  }

  const { columns, rows } = indentedDifferenceReport(explanation);
  const longerOf = ({ slow, typical }: (typeof rows)[number]): number =>
    Math.max(slow.length, typical.length);
  // The first row is the function itself, and the others are its callees.
  const [root] = rows;
  const shownRows = rows.filter((row) => row.isBlamed || longerOf(row) >= MIN_SHOWN_SHARE * longerOf(root));
  await writeLines(context, [describeVerdict(explanation), ""]);
  await writeTable(context, columns, [shownRows]);
  await writeLines(context, divergenceLines(explanation));
}
