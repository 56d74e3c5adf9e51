// Arithmetic on the costs that a comparison of two runs adds up. A cost is a count and two latencies. Each of
// the three sums comes with the sum of the squares of its terms, from which the comparison estimates sampling
// noise.
//
// The two latencies are those of SPE: the total, and `execution`, which leaves out the wait to issue. A call
// tree is a table with an array for each column, and a node is a row number. The column `self` has a node's
// count without its callees. Ordinary perf samples count with their periods, whose squares are in
// `samples.squares`.

import type { CallTree } from "../../engine/index.ts";
import type { Cost } from "../hot-code/costs.ts";

/**
 * Makes a cost without latencies. By default each term of the count is 1, so `countSquares` equals `count`.
 */
export function newCost(count = 0, countSquares = count): Cost {
  return { count, countSquares, latency: 0, latencySquares: 0, execution: 0, executionSquares: 0 };
}

export function addCost(total: Cost, cost: Cost): void {
  total.count += cost.count;
  total.countSquares += cost.countSquares;
  total.latency += cost.latency;
  total.latencySquares += cost.latencySquares;
  total.execution += cost.execution;
  total.executionSquares += cost.executionSquares;
}

export function sumCosts(costs: readonly Cost[]): Cost {
  const total = newCost();
  for (const cost of costs) addCost(total, cost);
  return total;
}

/** Returns the cost of a node without its callees. The number -1 stands for a node that the tree lacks. */
export function selfCost({ self, samples }: CallTree, node: number): Cost {
  return node < 0 ? newCost() : newCost(self[node], samples?.squares[node]);
}

/** Returns the cost of each node with its callees. */
export function inclusiveCosts(tree: CallTree): Cost[] {
  const costs = Array.from(tree.self.keys(), (node) => selfCost(tree, node));
  // A parent has a lower number than its children, so each node is complete before it is added to its parent.
  for (let node = costs.length - 1; node > 0; node--) addCost(costs[tree.parent[node]], costs[node]);
  return costs;
}

/** Returns the nodes whose own code ran. Nodes in which only callees ran are left out. */
export function nodesWithSelfCost({ self }: CallTree): number[] {
  return Array.from(self.keys()).filter((node) => self[node]);
}
