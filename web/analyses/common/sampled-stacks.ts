// Adds up the ordinary samples whose stacks contain something, such as a binary or a call from one function
// to another. A sample's period is the number of events that it stands for.
//
// A call tree has an array for each column, and a node is a row number. Node 0 is the root, and the nodes are
// listed depth first. `total` is the period of a node with its callees.

import { getOrAdd } from "../../base/collections.ts";
import type { CallTree } from "../../engine/index.ts";

export interface StackCount {
  count: number;
  period: number;
}

/**
 * Returns, for each key, the samples that have a frame with that key anywhere in their stacks. A sample
 * counts once for a key, however often recursion repeats it.
 */
export function countStacksByKey(tree: CallTree, keyOf: (node: number) => number): Map<number, StackCount> {
  const { parent, total } = tree;
  const countWithCallees = (tree.samples?.count ?? tree.self).slice();
  for (let node = parent.length - 1; node > 0; node--)
    countWithCallees[parent[node]] += countWithCallees[node];

  const counts = new Map<number, StackCount>();
  /** The nodes of the current stack, and of those the outermost one with each key. */
  const stack = [0];
  const outermostNodes = new Map<number, number>();
  for (let node = 1; node < parent.length; node++) {
    while (stack.at(-1) !== parent[node]) {
      const finished = stack.pop()!;
      if (outermostNodes.get(keyOf(finished)) === finished) outermostNodes.delete(keyOf(finished));
    }
    stack.push(node);
    const key = keyOf(node);
    if (outermostNodes.has(key)) continue;
    outermostNodes.set(key, node);
    const counted = getOrAdd(counts, key, () => ({ count: 0, period: 0 }));
    counted.count += countWithCallees[node];
    counted.period += total[node];
  }
  return counts;
}
