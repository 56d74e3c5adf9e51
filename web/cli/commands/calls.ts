/** The commands that follow calls and instructions through a trace. */
import type { Call } from "../../analyses/calls/call.ts";
import {
  callColumns,
  describeWay,
  differenceReport,
  EXECUTED_COLUMNS,
  indentedDifferences,
  NO_FORK,
  verdictOf,
} from "../../analyses/calls/columns.ts";
import type { Explanation } from "../../analyses/calls/explain.ts";
import type { Fork } from "../../analyses/calls/fork.ts";
import { formatLength } from "../../analyses/calls/format.ts";
import type { Executed } from "../../analyses/calls/listing.ts";
import { cellText } from "../../analyses/common/columns.ts";
import { SOURCE } from "../../analyses/hot-code/columns.ts";
import { QUERIES } from "../../analyses/index.ts";
import { formatCount, formatHex, plural } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { Axis } from "../../core/enums.ts";
import { printable } from "../../export/text-tables.ts";
import { type Run, writeTable } from "../run.ts";
import { writeNotes } from "./report.ts";

export const DEFAULT_INSTRUCTIONS = 40;
const INSTRUCTIONS_IN_BATCH = 8192;
/** For people, the tree leaves out callees with less than this share of both calls. */
const MIN_SHARE = 0.01;

const writeLines = (run: Run, lines: string[]): Promise<void> =>
  run.write(`${lines.map(printable).join("\n")}\n`);

export async function calls(
  run: Run,
  options: { subject: string; axis?: Axis; slowest?: number },
): Promise<void> {
  const subject = { name: options.subject, axis: options.axis };
  if (options.slowest === undefined) {
    const { axis, calls: all } = await run.capture.query(QUERIES.listCalls, run.filter, subject, run.control);
    return writeTable(run, callColumns(axis), [all]);
  }
  const { axis, slowest, count, p50, p99, max } = await run.capture.query(
    QUERIES.durationHistogram,
    run.filter,
    subject,
    run.control,
  );
  await writeTable(run, callColumns(axis), [slowest.slice(0, options.slowest)]);
  const figures = Object.entries({ p50, p99, max }).map(
    ([name, length]) => `${name} ${formatLength(axis, length)}`,
  );
  await writeNotes(run, [`${plural(count, "call")}: ${figures.join(", ")}.`]);
}

async function callToExplain(
  { capture, filter, control }: Run,
  name: string | undefined,
  axis?: Axis,
): Promise<Call> {
  if (name !== undefined) {
    const { slowest } = await capture.query(QUERIES.durationHistogram, filter, { name, axis }, control);
    const call =
      slowest.find(({ unseen }) => !unseen) ??
      slowest.find(({ endPosition, position }) => endPosition > position);
    if (call) return call;
    throw new InputError(`No call of ${name} begins in the selection.`, "Widen the filters.");
  }
  for (const { evidence } of await capture.query(QUERIES.callInsights, filter, { axis }, control))
    if ("call" in evidence) return evidence.call;
  throw new InputError(
    "No call stands out from the others of its function.",
    "Name a function with --function.",
  );
}

function forkLines(title: string, { branch, slow, typical }: Fork): string[] {
  return [
    "",
    `${title}: ${branch.asm ?? ""} at ${formatHex(branch.address)} in ${branch.function} ${cellText(SOURCE, branch)}`.trimEnd(),
    `  This call ${describeWay(slow)}. See --tid ${slow.tid} --from ${slow.position} of \`sightline instructions\`.`,
    `  A typical call ${describeWay(typical)}.`,
  ];
}

function forksOf({ fork, decidingFork }: Explanation): string[] {
  return [
    ...(typeof fork === "string" ? ["", NO_FORK[fork]] : fork ? forkLines("They first part at", fork) : []),
    ...(decidingFork ? forkLines("On the way to the blamed work, they part at", decidingFork) : []),
  ];
}

export async function why(run: Run, { subject, axis }: { subject?: string; axis?: Axis }): Promise<void> {
  const call = await callToExplain(run, subject, axis);
  const explanation = await run.capture.query(QUERIES.explain, run.filter, { call, axis }, run.control);
  const { columns, rows } = (run.format === "table" ? indentedDifferences : differenceReport)(explanation);
  if (run.format !== "table") {
    await writeTable(run, columns, [rows]);
    return writeNotes(run, [verdictOf(explanation), ...forksOf(explanation).filter(Boolean)]);
  }
  const [root] = rows;
  const shown = rows.filter(
    (row) =>
      row.isBlamed ||
      Math.max(row.slow.length, row.typical.length) >=
        MIN_SHARE * Math.max(root.slow.length, root.typical.length),
  );
  await writeLines(run, [verdictOf(explanation), ""]);
  await writeTable(run, columns, [shown]);
  await writeLines(run, forksOf(explanation));
}

export async function instructions(
  run: Run,
  { from, count = DEFAULT_INSTRUCTIONS }: { from?: number; count?: number },
): Promise<void> {
  const { capture, filter, control } = run;
  const position = from ?? (filter.times?.length ? undefined : -count);
  const first = await capture.query(QUERIES.listing, filter, { position, before: 0, after: 0 }, control);
  const { tid, name, instructions: length } = first.thread;
  if (from !== undefined && from >= length)
    throw new InputError(
      `Thread ${tid} ran only ${plural(length, "instruction")}.`,
      "Give --from a smaller number, or leave it out to see the end.",
    );
  let last = first;
  async function* batches(): AsyncGenerator<Executed[]> {
    const until = Math.min(first.position + count, length);
    for (let at = first.position; at < until; at += INSTRUCTIONS_IN_BATCH) {
      const size = Math.min(INSTRUCTIONS_IN_BATCH, until - at);
      last = await capture.query(
        QUERIES.listing,
        filter,
        { tid, position: at + size - 1, before: size - 1, after: 1 },
        { signal: control.signal },
      );
      yield last.rows;
    }
  }
  if (run.format !== "table") return writeTable(run, EXECUTED_COLUMNS, batches());
  await writeLines(run, [`${name || "Thread"} (${tid}) ran ${formatCount(length)} instructions.`, ""]);
  await writeTable(
    run,
    EXECUTED_COLUMNS.filter(({ key }) => !["tid", "pc", "binary", "file", "lineno"].includes(key)),
    batches(),
  );
  await writeLines(run, [
    "",
    `The stack of the last: ${last.stack.map((call) => call.function).join(" > ")}`,
  ]);
}
