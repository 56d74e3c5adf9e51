/** One side of a comparison. */
import { passOf } from "../../base/control.ts";
import type { Interval } from "../../base/interval.ts";
import { sumOfSquares } from "../../core/sums.ts";
import { type CallTree, functionsNamed, type Selected, type Source, under } from "../../engine/index.ts";
import { baseName } from "../../io/folders.ts";
import type { FunctionName } from "../../symbols/symbols.ts";
import type { Cost, SiteCost } from "../hot-code/costs.ts";
import { HOT_CODE } from "../hot-code/index.ts";
import { MEMORY } from "../memory/index.ts";
import type { Compared, Subject } from "./change.ts";

export interface Entry extends Subject, Cost {
  /** Tells the lines of a function apart. */
  place?: string;
}

export interface Measures {
  total: Cost;
  functions: FunctionName[];
  entries: Entry[];
  span?: Interval;
  tree?: CallTree;
}

export function addCosts(into: Cost, from: Cost): Cost {
  into.count += from.count;
  into.countSquares += from.countSquares;
  into.latency += from.latency;
  into.latencySquares += from.latencySquares;
  into.execution += from.execution;
  into.executionSquares += from.executionSquares;
  return into;
}

export const counted = (count = 0, countSquares = count): Cost => ({
  count,
  countSquares,
  latency: 0,
  latencySquares: 0,
  execution: 0,
  executionSquares: 0,
});

/** What ran in a node itself. A node that the tree lacks is -1, and has no cost. */
export const selfCost = ({ self, samples }: CallTree, node: number): Cost =>
  counted(self[node], samples?.squares[node]);

/** For each node, what ran in it and in its callees. */
export function totalCosts(tree: CallTree): Cost[] {
  const costs = Array.from(tree.self.keys(), (node) => selfCost(tree, node));
  for (let node = costs.length - 1; node > 0; node--) addCosts(costs[tree.parent[node]], costs[node]);
  return costs;
}

/** A line is counted from its function's first, so that an edit above the function does not move it. */
function lineOf({ frames: [frame], entry }: SiteCost): Pick<Entry, "file" | "line" | "place"> {
  if (!frame?.line) return {};
  const { file, line } = frame;
  return { file, line, place: `${baseName(file)} ${entry?.file === file ? `+${line - entry.line}` : line}` };
}

/** The measures of a tree, in which each node is an entry. */
function ofTree(tree: CallTree, { functions, span }: Pick<Measures, "functions" | "span">): Measures {
  const entries = Array.from(tree.self.keys())
    .filter((node) => tree.self[node])
    .map((node) => {
      const { name, binary } = tree.functions[tree.function[node]];
      return { function: name, binary, ...selfCost(tree, node) };
    });
  return { total: entries.reduce(addCosts, counted()), functions, entries, span, tree };
}

/** The filter's functions with all that they call. Only their own code can be told apart by source line. */
export async function measureWithCallees(side: Selected, source: Source, by: Compared): Promise<Measures> {
  const {
    capture,
    control,
    filter: { functions: names = [], binaries, ...rest },
  } = side;
  const summary = await capture.summary(rest, { ...control, stacks: true });
  const ids = new Set(names.flatMap((name) => functionsNamed(name, summary.functions)));
  const isInBinaries = ({ binary, image }: FunctionName): boolean =>
    !binaries?.length || binaries.includes(binary) || binaries.includes(capture.recording.images[image].path);
  const keyOf = ({ name, image }: FunctionName): string => `${image} ${name}`;
  const chosen = new Set(summary.functions.filter((row) => ids.has(row.id) && isInBinaries(row)).map(keyOf));
  if (!summary.tree) throw new Error("a summary with stacks has no call tree");
  const measures = ofTree(
    under(summary.tree, (name) => chosen.has(keyOf(name))),
    summary,
  );
  return by === "source" ? { ...measures, entries: (await measure(side, source, by)).entries } : measures;
}

export async function measure(
  { capture, filter, control }: Selected,
  source: Source,
  by: Compared,
): Promise<Measures> {
  const needsSites = source.has.latency || by === "source";
  const [first, second, third] = [0, 1, 2].map((pass) =>
    passOf(control, pass, 1 + Number(needsSites) + Number(by === "level")),
  );
  const { functions, count, span, tree } = await capture.summary(filter, {
    ...first,
    stacks: by === "stack" || source.has.periods,
  });
  if (source.has.periods && tree) return ofTree(tree, { functions, span });
  if (!needsSites) {
    const entries = functions.map(({ name, binary, count }) => ({
      function: name,
      binary,
      ...counted(count),
    }));
    return { total: counted(count), functions, entries, span, tree };
  }
  const sites = await capture.query(HOT_CODE.queries.costs, filter, { lines: by === "source" }, second);
  const measures = { total: sites.reduce(addCosts, counted()), functions, span };
  if (by === "level") {
    const { levels } = await capture.query(MEMORY.queries.memory, filter, { parts: ["latencies"] }, third);
    const entries = levels.map((row) => ({
      ...row,
      countSquares: row.count,
      latencySquares: sumOfSquares(row.histograms.total),
      executionSquares: sumOfSquares(row.histograms.execution),
    }));
    return { ...measures, entries };
  }
  const entries = sites.map((site) => {
    const { name, binary } = capture.names.nameOf(site.id);
    return { function: name, binary, ...lineOf(site), ...addCosts(counted(), site) };
  });
  return { ...measures, entries };
}
