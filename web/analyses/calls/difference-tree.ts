// Compares the call tree of a slow call with that of a typical call of the same function, and picks the
// callee to blame for the difference, for `sightline why`. Lengths are in time, cycles or instructions. A
// pause, in which the thread's own code did not run, counts as a callee, so time off the CPU can be blamed
// too.
//
// A node's excess is how much longer it took in the slow call. Its `id` is that of a function or of a kind of
// pause.

import { compare, sum } from "../../base/collections.ts";
import type { Symbols } from "../../symbols/symbols.ts";
import { newTimedNode, type TimedNode } from "./timed-tree.ts";

/** The length and the instructions include those of callees and pauses. */
type SubtreeCost = Record<"length" | "instructions" | "calls", number>;

/** What one node of the call tree cost in the slow call and in the typical call. */
export interface Difference {
  id: number;
  function: string;
  binary: string;
  /** The depth below the compared calls, which have level 0. */
  level: number;
  slow: SubtreeCost;
  typical: SubtreeCost;
  /** The slow length less the typical length. */
  excess: number;
  isBlamed: boolean;
}

interface DifferenceNode extends Difference {
  /** The child with the greatest excess comes first. */
  children: DifferenceNode[];
}

interface Blame {
  blamed: DifferenceNode;
  /**
   * The function whose branch led to the extra work. It is the caller of `blamed` if the slow call has more
   * calls of `blamed` than the typical call has, and otherwise it is `blamed` itself.
   */
  decider: DifferenceNode;
  /** The deepest node below `blamed` that still has most of the excess. */
  spentIn?: DifferenceNode;
}

/** A callee can be blamed if it has this share of the call's excess. */
const MIN_BLAMED_SHARE = 0.5;
/** Nothing is blamed unless the call is longer than the typical call by more than this share. */
const MIN_RELATIVE_EXCESS = 0.1;

function hasCost({ length, instructions, calls }: SubtreeCost): boolean {
  return length !== 0 || instructions !== 0 || calls !== 0;
}

function costWithChildren(node: TimedNode, children: SubtreeCost[]): SubtreeCost {
  return {
    length: node.work + node.paused + sum(children.map(({ length }) => length)),
    instructions: node.instructions + sum(children.map(({ instructions }) => instructions)),
    calls: node.calls,
  };
}

function greatestExcessFirst(a: Difference, b: Difference): number {
  return b.excess - a.excess || b.slow.instructions - a.slow.instructions || compare(a.function, b.function);
}

/**
 * Compares two trees of the function `id`. A tree that is undefined counts as empty. In such a tree, a node's
 * `work`, `paused` and `instructions` leave out its children.
 */
export function compareTrees(
  symbols: Symbols,
  id: number,
  slowTree = newTimedNode(),
  typicalTree = newTimedNode(),
  level = 0,
): DifferenceNode {
  const calleeIds = new Set([...slowTree.children.keys(), ...typicalTree.children.keys()]);
  const children = [...calleeIds]
    .map((calleeId) => {
      const inSlow = slowTree.children.get(calleeId);
      const inTypical = typicalTree.children.get(calleeId);
      return compareTrees(symbols, calleeId, inSlow, inTypical, level + 1);
    })
    .filter((child) => hasCost(child.slow) || hasCost(child.typical))
    .sort(greatestExcessFirst);
  const slowChildren = children.map((child) => child.slow);
  const typicalChildren = children.map((child) => child.typical);
  const slow = costWithChildren(slowTree, slowChildren);
  const typical = costWithChildren(typicalTree, typicalChildren);
  const { name, binary } = symbols.nameOf(id);
  const excess = slow.length - typical.length;
  return { id, function: name, binary, level, slow, typical, excess, isBlamed: false, children };
}

/** Returns the nodes, from the root down, that each have most of the root's excess. */
function chainOfExcess(root: DifferenceNode): DifferenceNode[] {
  const chain = [root];
  let next = root.children.at(0);
  while (next && next.excess >= MIN_BLAMED_SHARE * root.excess) {
    chain.push(next);
    next = next.children.at(0);
  }
  return chain;
}

/**
 * Picks one node of the chain of nodes that have most of the excess. If the typical call lacks some of those
 * nodes, it picks the lacking node whose function has the fewest calls in the whole trace, and of equals the
 * outermost. Otherwise it picks the deepest node. Returns undefined if the call is not slow.
 */
export function findBlame(
  root: DifferenceNode,
  countCallsInTrace: (id: number) => number,
): Blame | undefined {
  if (root.excess <= MIN_RELATIVE_EXCESS * root.typical.length) return undefined;
  const chain = chainOfExcess(root);
  // A node that the typical call also has counts as infinitely common, so that any other node is preferred.
  const callCounts = chain.map(({ id, typical }) =>
    typical.calls || typical.instructions ? Infinity : countCallsInTrace(id),
  );
  const fewestCalls = Math.min(...callCounts);
  const index = fewestCalls === Infinity ? chain.length - 1 : callCounts.indexOf(fewestCalls);
  const blamed = chain[index];
  const caller = chain[Math.max(0, index - 1)];
  return {
    blamed,
    decider: blamed.slow.calls > blamed.typical.calls ? caller : blamed,
    spentIn: chain.slice(index + 1).at(-1),
  };
}

/** Lists the tree depth first. */
export function flattenTree(root: DifferenceNode): Difference[] {
  const rows: Difference[] = [];
  function visit({ children, ...row }: DifferenceNode): void {
    rows.push(row);
    for (const child of children) visit(child);
  }
  visit(root);
  return rows;
}
