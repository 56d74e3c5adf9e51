/** Two runs, or two parts of one, side by side. */
import { compare, getOrAdd } from "../../base/collections.ts";
import { formatDuration } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { type CallTree, counterparts, mergeTrees, type Selected, stackOf } from "../../engine/index.ts";
import type { FunctionName } from "../../symbols/symbols.ts";
import type { Cost } from "../hot-code/costs.ts";
import {
  type Change,
  type ChangeRow,
  type Changes,
  type Compared,
  type Comparison,
  difference,
  isChanged,
  leading,
  type Subject,
  whyNotBy,
} from "./change.ts";
import {
  addCosts,
  counted,
  type Entry,
  measure,
  type Measures,
  measureWithCallees,
  selfCost,
  totalCosts,
} from "./measure.ts";
import { renamedBinaries, stableName } from "./names.ts";
import { type Scales, scalesOf } from "./scales.ts";

export interface CompareOptions {
  by?: Compared;
  /** Scales the earlier side to the later one's count, so that shares are compared. */
  normalize?: boolean;
  /** Where there are stacks, a filter by function then also lets through what those functions call. */
  withCallees?: boolean;
}

/** Standard deviations. One row in 370 passes them by chance. */
const NOISE_DEVIATIONS = 3;
/** Ranges of time that differ by more get a remark. */
const ALIKE_LENGTHS = 0.1;

const CALLEES_IN_ALL = "The totals and the rows include all that the chosen functions call.";
const CALLEES_IN_TOTALS =
  "The totals include all that the chosen functions call. The lines are only their own.";

type Weigh = (before: Cost, after: Cost) => Changes;

/** Samples come as a Poisson process: the variance of a sum is the sum of its terms' squares. */
function weigher({ source, factors: [a, b] }: Scales): Weigh {
  const change = (before: Cost, after: Cost, sum: keyof Cost, squares: keyof Cost): Change => ({
    before: Math.round(a * before[sum]),
    after: Math.round(b * after[sum]),
    noise: source.has.exactCounts
      ? undefined
      : NOISE_DEVIATIONS * Math.sqrt(a * a * before[squares] + b * b * after[squares]),
  });
  return (before, after) => ({
    count: change(before, after, "count", "countSquares"),
    latency: source.has.latency ? change(before, after, "latency", "latencySquares") : undefined,
    execution: source.has.latency ? change(before, after, "execution", "executionSquares") : undefined,
  });
}

function subjectOf(by: Compared, entry: Entry, binary = ""): [key: string, Subject] {
  if (by === "level") return [entry.level ?? "", { level: entry.level }];
  if (by === "binary") return [binary, { binary }];
  const name = stableName(entry.function ?? "");
  return [
    `${binary}\0${name}\0${entry.place}`,
    { function: name, binary, file: entry.file, line: entry.line },
  ];
}

function rowsOf(by: Compared, sides: Measures[], renamed: Map<string, string>, weigh: Weigh): ChangeRow[] {
  const rows = new Map<string, { subject: Subject; costs: [Cost, Cost] }>();
  sides.forEach(({ entries }, side) => {
    for (const entry of entries) {
      const [key, subject] = subjectOf(by, entry, renamed.get(entry.binary ?? "") ?? entry.binary);
      const row = getOrAdd(rows, key, () => ({ subject, costs: [counted(), counted()] as [Cost, Cost] }));
      row.subject = subject;
      addCosts(row.costs[side], entry);
    }
  });
  return Array.from(rows.values(), ({ subject, costs }) => ({ ...subject, ...weigh(...costs) }));
}

function stacksOf(
  trees: CallTree[],
  renamed: Map<string, string>,
  weigh: Weigh,
): Pick<Comparison, "rows" | "flame"> {
  const rename = (own: FunctionName): FunctionName => ({
    ...own,
    name: stableName(own.name),
    binary: renamed.get(own.binary) ?? own.binary,
  });
  const [before, after] = trees.map((tree) => mergeTrees([tree], rename));
  const both = mergeTrees([after, before]);
  const [inBefore, inAfter] = [before, after].map((tree) => counterparts(both, tree));
  const rows = [...both.self.keys()]
    .filter((node) => both.self[node])
    .map((node) => {
      const { name, binary } = both.functions[both.function[node]];
      const changes = weigh(selfCost(before, inBefore[node]), selfCost(after, inAfter[node]));
      return { stack: stackOf(both, node), function: name, binary, ...changes };
    });
  const [totalsBefore, totalsAfter] = [before, after].map(totalCosts);
  const changes = Array.from(
    counterparts(after, before),
    (old, node) => weigh(old < 0 ? counted() : totalsBefore[old], totalsAfter[node]).count,
  );
  return { rows, flame: { tree: after, changes } };
}

function inOrder(a: ChangeRow, b: ChangeRow): number {
  const size = ({ count, execution }: Changes): number => Math.abs(difference(execution ?? count));
  const nameOf = (row: Subject): string => [row.function, row.binary, row.file, row.level, row.stack].join();
  return (
    Number(isChanged(leading(b))) - Number(isChanged(leading(a))) ||
    size(b) - size(a) ||
    b.count.after - a.count.after ||
    compare(nameOf(a), nameOf(b)) ||
    (a.line ?? 0) - (b.line ?? 0)
  );
}

function remarks(
  sides: Measures[],
  renamed: Map<string, string>,
  isOneRun: boolean,
  normalize = false,
): string[] {
  const notes = [...renamed].map(([from, to]) => `${from} is taken for an earlier build of ${to}.`);
  const known = new Set(sides[0].functions.map(({ name }) => stableName(name)));
  if (!isOneRun && !sides[1].functions.some(({ name }) => known.has(stableName(name))))
    notes.push(
      "The two runs have no function in common. They are of different programs, or one lacks its binaries.",
    );
  const [a, b] = sides.map(({ span }) => span && Number(span.until - span.from));
  if (isOneRun && !normalize && a && b && Math.abs(a - b) > ALIKE_LENGTHS * Math.max(a, b))
    notes.push(
      `The ranges are ${formatDuration(a)} and ${formatDuration(b)} long. Normalizing compares their shares.`,
    );
  return notes;
}

export async function compareRuns(
  before: Selected,
  after: Selected,
  { by = "function", normalize, withCallees }: CompareOptions = {},
): Promise<Comparison> {
  const scales = scalesOf(before, after);
  const problem = whyNotBy(scales.source, by);
  if (problem) throw new InputError(problem, "Compare by function.");
  const hasCallees = withCallees && scales.source.has.stacks && !!after.filter.functions;
  const sides: Measures[] = [];
  for (const side of [before, after]) {
    const { name } = side.capture.info;
    const measures = await (hasCallees ? measureWithCallees : measure)(side, scales.source, by).catch(
      (error: unknown) => {
        throw error instanceof InputError ? error.about(name) : error;
      },
    );
    if (!measures.total.count)
      throw new InputError(
        `There is nothing to compare: nothing ran in the ${sides.length ? "second" : "first"} selection, of ${name}.`,
        "Add its binaries, or widen the filters. They apply to both sides, and times, threads and addresses differ from run to run.",
      );
    sides.push(measures);
  }
  const [a, b] = sides;
  const [, factor] = scales.factors;
  if (normalize) scales.factors = [(factor * b.total.count) / a.total.count, factor];
  const weigh = weigher(scales);
  const renamed = renamedBinaries(a.functions, b.functions);
  const { rows, flame } =
    a.tree && b.tree && by === "stack"
      ? stacksOf([a.tree, b.tree], renamed, weigh)
      : { rows: rowsOf(by, sides, renamed, weigh), flame: undefined };
  const isOneRun = before.capture.info.fingerprint === after.capture.info.fingerprint;
  return {
    unit: scales.unit,
    by,
    names: { before: before.capture.info.name, after: after.capture.info.name },
    total: weigh(a.total, b.total),
    rows: rows.sort(inOrder),
    flame,
    notes: [
      ...scales.notes,
      ...remarks(sides, renamed, isOneRun, normalize),
      ...(hasCallees ? [by === "source" ? CALLEES_IN_TOTALS : CALLEES_IN_ALL] : []),
      ...(normalize ? [`What ran before is scaled to the same number of ${scales.unit}.`] : []),
    ],
  };
}
