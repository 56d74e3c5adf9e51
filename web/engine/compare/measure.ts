/** One side of a comparison. */
import { baseName } from "../binaries/folders.ts";
import type { FunctionName } from "../binaries/symbols.ts";
import type { Selected } from "../capture.ts";
import type { Interval } from "../filter.ts";
import type { CallTree } from "../queries/call-tree.ts";
import type { Cost, SiteCost } from "../queries/costs.ts";
import { sumOfSquares } from "../queries/sums.ts";
import { passOf } from "../queries/tallies.ts";
import type { Compared, Subject } from "./change.ts";
import type { Scales } from "./scales.ts";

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
  into.latency += from.latency;
  into.latencySquares += from.latencySquares;
  into.execution += from.execution;
  into.executionSquares += from.executionSquares;
  return into;
}

export const counted = (count = 0): Cost => ({
  count,
  latency: 0,
  latencySquares: 0,
  execution: 0,
  executionSquares: 0,
});

/** A line is counted from its function's first, so that an edit above the function does not move it. */
function lineOf({ frames: [frame], entry }: SiteCost): Pick<Entry, "file" | "line" | "place"> {
  if (!frame?.line) return {};
  const { file, line } = frame;
  return { file, line, place: `${baseName(file)} ${entry?.file === file ? `+${line - entry.line}` : line}` };
}

export async function measure(
  { capture, filter, control }: Selected,
  kind: Scales["kind"],
  by: Compared,
): Promise<Measures> {
  const needsSites = kind === "spe" || by === "source";
  const [first, second, third] = [0, 1, 2].map((pass) =>
    passOf(control, pass, 1 + Number(needsSites) + Number(by === "level")),
  );
  const { functions, count, span, tree } = await capture.summary(filter, {
    ...first,
    stacks: by === "stack",
  });
  if (!needsSites) {
    const entries = functions.map(({ name, binary, count }) => ({
      function: name,
      binary,
      ...counted(count),
    }));
    return { total: counted(count), functions, entries, span, tree };
  }
  const sites = await capture.query("costs", filter, { lines: by === "source" }, second);
  const measures = { total: sites.reduce(addCosts, counted()), functions, span };
  if (by === "level") {
    const { levels } = await capture.query("memory", filter, { parts: ["latencies"] }, third);
    const entries = levels.map((row) => ({
      ...row,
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
