/** Tables of calls, and of what ran in order. */
import { formatHex, formatShare, plural } from "../../base/format.ts";
import type { Axis } from "../../core/enums.ts";
import type { Call } from "../common/call.ts";
import { ADDRESS, ASM, BINARY, FILE, FUNCTION, LINENO, SOURCE } from "../common/code-columns.ts";
import { cellText, column, type Column, field, type Report } from "../common/columns.ts";
import type { Difference, Explanation } from "./explain.ts";
import type { Comparison, Way } from "./fork.ts";
import { formatLength } from "./format.ts";
import type { Edge, FunctionTimes } from "./function-times.ts";
import type { Executed } from "./listing.ts";

/** A length on the axis, in nanoseconds, cycles or instructions. */
export function lengthColumn<Row>(
  axis: Axis,
  key: string,
  title: string,
  value: (row: Row) => number | undefined,
  about?: string,
): Column<Row> {
  return column(key, title, axis === "time" ? "duration" : "count", value, about);
}

export const WORK = "Without time off the CPU, system calls, interrupts and gaps";

export function callColumns(axis: Axis): Column<Call>[] {
  return [
    field("function", "Function", "text"),
    field("tid", "TID", "id"),
    field("instructions", "Instructions", "count"),
    field("start", "Start", "time"),
    field("duration", "Duration", "duration", "By the clock, interpolated between timestamps"),
    column("work", "Work", "duration", (call) => (call.duration === undefined ? undefined : call.work), WORK),
    ...(axis === "cycles" ? [column<Call>("cycles", "Cycles", "count", (call) => call.work)] : []),
    field("unseen", "Unseen", "text", "The ends of the call that the trace does not show"),
    field("binary", "Binary", "text"),
    field("position", "Position", "count", "How many instructions its thread had run"),
    field("depth", "Depth", "id"),
  ];
}

export function edgeReport({ axis, edges }: Pick<FunctionTimes, "axis" | "edges">): Report<Edge> {
  return {
    columns: [
      field("caller", "Caller", "text"),
      field("callee", "Callee", "text"),
      field("calls", "Calls", "count"),
      field("instructions", "Instructions", "count", "In the callee and all that it calls"),
      ...(axis === "instructions"
        ? []
        : [lengthColumn<Edge>(axis, axis, axis === "time" ? "Time" : "Cycles", (edge) => edge.work, WORK)]),
      field("callerBinary", "Caller's binary", "text"),
      field("calleeBinary", "Callee's binary", "text"),
    ],
    rows: edges,
  };
}

export function differenceReport({ axis, rows }: Explanation): Report<Difference> {
  return {
    columns: [
      field("function", "Function", "text"),
      lengthColumn(axis, "excess", "Difference", (row) => row.excess),
      lengthColumn(axis, "this", "This call", (row) => row.slow.length),
      lengthColumn(axis, "typical", "Typical", (row) => row.typical.length),
      column("calls", "Calls", "count", (row) => row.slow.calls),
      column("typical_calls", "Typical calls", "count", (row) => row.typical.calls),
      column("instructions", "Instructions", "count", (row) => row.slow.instructions),
      column("typical_instructions", "Typical instructions", "count", (row) => row.typical.instructions),
      field("level", "Level", "id"),
      column("blamed", "Blamed", "id", (row) => Number(row.isBlamed)),
      field("binary", "Binary", "text"),
    ],
    rows,
  };
}

/** For people: the names show the tree, and which callee is blamed. */
export function indentedDifferences(explanation: Explanation): Report<Difference> {
  const { columns, rows } = differenceReport(explanation);
  return {
    columns: columns.filter(({ key }) => !["level", "blamed", "binary"].includes(key)),
    rows: rows.map((row) => ({
      ...row,
      function: `${"  ".repeat(row.level)}${row.function}${row.isBlamed ? " <-" : ""}`,
    })),
  };
}

/** Names are between backticks. */
export function verdictOf({ axis, call, typical, rows, count, spentIn }: Explanation): string {
  const took = `This call of \`${call.function}\` took ${formatLength(axis, call.length)}`;
  if (!typical) return `${took}. The selection has no other to compare it with.`;
  const compared = `${took}, and the typical one of ${plural(count, "call")} ${formatLength(axis, typical.length)}.`;
  const blamed = rows.find(({ isBlamed }) => isBlamed);
  if (!blamed) return `${compared} It is not slow.`;
  if (blamed.level === 0) return `${compared} No one callee makes up most of the difference.`;
  const { slow, typical: usual } = blamed;
  const deeper = spentIn ? ` Most of that is in \`${spentIn}\`.` : "";
  const how = !usual.calls
    ? ", which the typical call does not have"
    : slow.calls > usual.calls
      ? `, with ${plural(slow.calls, "call")} against ${usual.calls}`
      : "";
  return `${compared} ${formatShare(Math.min(1, blamed.excess / rows[0].excess))} of the difference is \`${blamed.function}\`${how}.${deeper}`;
}

export function describeWay({ to, taken }: Way): string {
  const where = to
    ? `${to.function} (${cellText(SOURCE, to) || formatHex(to.address)})`
    : "the end of the call";
  return taken === undefined ? `went to ${where}` : `${taken ? "took it" : "did not take it"}, to ${where}`;
}

export const NO_FORK: Record<Exclude<Comparison, object>, string> = {
  same: "Both calls ran the same instructions.",
  unknown: "Both calls ran the same instructions for as far as they were compared.",
};

export const EXECUTED_COLUMNS: Column<Executed>[] = [
  field("tid", "TID", "id"),
  field("position", "Position", "count", "How many instructions the thread had run"),
  field("time", "Time", "time", "Interpolated between timestamps"),
  field("pause", "After", "text"),
  field("depth", "Depth", "id"),
  field("pc", "PC", "hex"),
  ADDRESS,
  ASM,
  column("taken", "Taken", "text", ({ taken }) => (taken === undefined ? undefined : taken ? "yes" : "no")),
  FUNCTION,
  SOURCE,
  BINARY,
  FILE,
  LINENO,
];
