// A summary is the first answer about a capture or a selection of it: how much ran in each function, in each
// thread and on each CPU, with a timeline and a call tree where those are asked for. This file has its types,
// which are the same for every source.
//
// A source is a kind of data: CoreSight trace, SPE samples or ordinary samples. `has` says what the source's
// data contains. A function's weight is its execution latency for SPE, its period for ordinary samples, and
// otherwise its count.

import { compare, getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { Interval } from "../../base/interval.ts";
import type { FunctionName, Symbols } from "../../symbols/symbols.ts";
import type { ActivityLists } from "../counts/activity.ts";
import { type Counted, heaviestFirst } from "../counts/profile.ts";
import type { Source } from "../source.ts";
import { type CallTree, totalsByFunction } from "../stacks/call-tree.ts";
import type { Timeline } from "./timeline.ts";

/** `count` is of the function itself. The optional fields below need a call tree. */
export interface FunctionRow extends FunctionName, Counted {
  id: number;
  /** The instructions or samples in the function and in all that it calls. */
  total?: number;
  /** The period of the ordinary samples in the function and in all that it calls. */
  totalPeriod?: number;
  /** The number of calls whose beginning the trace shows. */
  calls?: number;
}

/** `unit` and `has` are those of the source that was counted. */
export interface Summary extends ActivityLists, Pick<Source, "unit" | "has"> {
  /** The event whose ordinary samples were counted. */
  event?: string;
  count: number;
  /** The periods of ordinary samples, added up. */
  period?: number;
  /** The number of SPE samples of operations that did not retire. They are in no other count. */
  speculative?: number;
  /** The heaviest function comes first. */
  functions: FunctionRow[];
  /** The time from the first counted instruction or sample to the last, in nanoseconds on perf's clock. */
  span?: Interval;
  /** Only a summary without a filter has a timeline. */
  timeline?: Timeline;
  tree?: CallTree;
}

export interface SummaryOptions extends Control {
  /** Whether to build the call tree, if the source has stacks. */
  stacks?: boolean;
  /** False saves the work of making a timeline. */
  timeline?: boolean;
  /** It is called now and then with the summary so far, which may lack its lightest functions. */
  onPartial?(summary: Summary): void;
}

/**
 * Sorts the heaviest function first. Ties are broken so that the order never depends on how IDs were given
 * out.
 */
export function byWeight(a: FunctionRow, b: FunctionRow): number {
  return (
    heaviestFirst(a, b) ||
    compare(a.name, b.name) ||
    a.image - b.image ||
    compare(a.address ?? 0n, b.address ?? 0n)
  );
}

/**
 * Gives each row its calls and its counts with callees. A function in which nothing ran but its callees gets
 * a row too. `rows` is by function ID, and `ids` has the ID of each of the tree's functions.
 */
export function addTotalsWithCallees(
  rows: Map<number, FunctionRow>,
  { tree, ids }: { tree: CallTree; ids: number[] },
  symbols: Symbols,
): void {
  const { total: weights, calls } = totalsByFunction(tree);
  // The weights in a tree of ordinary samples are periods, and it has the numbers of samples besides.
  const counts = tree.samples ? totalsByFunction(tree, tree.samples.count).total : weights;
  ids.forEach((id, index) => {
    if (counts[index] === 0) return;
    const row = getOrAdd(rows, id, (): FunctionRow => ({ ...symbols.nameOf(id), id, count: 0 }));
    row.calls = calls[index];
    row.total = counts[index];
    if (tree.samples) {
      row.totalPeriod = weights[index];
      row.period ??= 0;
    }
  });
}
