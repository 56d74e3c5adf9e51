import { compare, getOrAdd } from "../../base/collections.ts";
import type { StackJoiner } from "../../core/stack-rows.ts";
import type { FunctionName, Symbols } from "../../symbols/symbols.ts";

/** Node 0 is the root of all threads, and has no function. A parent comes before its children. */
export interface CallTree {
  functions: FunctionName[];
  parent: Uint32Array;
  /** An index into `functions`. */
  function: Uint32Array;
  /** Instructions, or the periods of samples, without and with those of the callees. */
  self: Float64Array;
  total: Float64Array;
  calls: Float64Array;
  /** 1 where the trace does not show the function being entered. */
  inferred: Uint8Array;
  /** Whether stacks grew too deep, as unmatched calls make them, and were cut off. */
  capped: boolean;
  /** Whether it counts samples, and no calls. */
  isSampled?: boolean;
  /** The event that the periods count. Without it, each sample counts as one. */
  event?: string;
  /** Of ordinary samples, without callees: how many they are, and the sum of the squares of their periods. */
  samples?: Record<"count" | "squares", Float64Array>;
}

/** What a tree counts. */
type Measure = Pick<CallTree, "isSampled" | "event"> & { hasSamples?: boolean };

const measureOf = ({ isSampled, event, samples }: CallTree): Measure => ({
  isSampled,
  event,
  hasSamples: !!samples,
});

interface Node {
  function: number;
  self: number;
  samples: number;
  squares: number;
  calls: number;
  inferred: boolean;
  children: Map<number, Node>;
}

const newNode = (index: number): Node => ({
  function: index,
  self: 0,
  samples: 0,
  squares: 0,
  calls: 0,
  inferred: true,
  children: new Map(),
});

/** Adds what ran in one node of a tree itself. */
function addSelf(node: Node, { self, samples }: CallTree, index: number): void {
  node.self += self[index];
  node.samples += samples?.count[index] ?? 0;
  node.squares += samples?.squares[index] ?? 0;
}

/** Each function's place in the order of names. Equal ones share it. */
function ranksOf(functions: FunctionName[]): Uint32Array {
  const order = (a: number, b: number): number =>
    compare(functions[a].name, functions[b].name) ||
    functions[a].image - functions[b].image ||
    compare(functions[a].address ?? 0n, functions[b].address ?? 0n);
  const [sorted, ranks] = [[...functions.keys()].sort(order), new Uint32Array(functions.length)];
  for (let n = 1; n < sorted.length; n++)
    ranks[sorted[n]] = ranks[sorted[n - 1]] + Number(order(sorted[n - 1], sorted[n]) !== 0);
  return ranks;
}

/** Lists the nodes depth first, with children by name, and leaves out those in which nothing ran. */
function flatten(
  root: Node,
  functions: FunctionName[],
  capped: boolean,
  { hasSamples, ...measure }: Measure = {},
): CallTree {
  const ranks = ranksOf(functions);
  const [nodes, parents] = [[] as Node[], [] as number[]];
  for (const [open, openParents] = [[root], [0]]; open.length;) {
    const node = open.pop()!;
    parents.push(openParents.pop()!);
    const index = nodes.push(node) - 1;
    if (!node.children.size) continue;
    for (const child of [...node.children.values()]
      .sort((a, b) => ranks[a.function] - ranks[b.function])
      .reverse()) {
      open.push(child);
      openParents.push(index);
    }
  }
  const totals = new Float64Array(nodes.map(({ self }) => self));
  for (let n = nodes.length - 1; n > 0; n--) totals[parents[n]] += totals[n];
  const [kept, places] = [[] as number[], new Uint32Array(nodes.length)];
  totals.forEach((total, n) => (total > 0 || n === 0) && (places[n] = kept.push(n) - 1));
  return {
    functions,
    parent: new Uint32Array(kept.map((n) => places[parents[n]])),
    function: new Uint32Array(kept.map((n) => nodes[n].function)),
    self: new Float64Array(kept.map((n) => nodes[n].self)),
    total: new Float64Array(kept.map((n) => totals[n])),
    calls: new Float64Array(kept.map((n) => nodes[n].calls)),
    inferred: new Uint8Array(kept.map((n) => Number(nodes[n].inferred && n > 0))),
    capped,
    ...measure,
    samples: hasSamples
      ? {
          count: new Float64Array(kept.map((n) => nodes[n].samples)),
          squares: new Float64Array(kept.map((n) => nodes[n].squares)),
        }
      : undefined,
  };
}

/** Also returns the ID of each of the tree's functions. */
export function callTreeOf(joiner: StackJoiner, symbols: Symbols): { tree: CallTree; ids: number[] } {
  const joined = joiner.tree();
  const indexes = new Map<number, number>();
  const nodes = [newNode(0)];
  for (let n = 1; n < joined.parent.length; n++) {
    const index = getOrAdd(indexes, joined.function[n], () => indexes.size);
    const node = getOrAdd(nodes[joined.parent[n]].children, index, () => newNode(index));
    node.self += joined.instructions[n];
    node.calls += joined.calls[n];
    node.inferred &&= !joined.seen[n];
    nodes.push(node);
  }
  const ids = [...indexes.keys()];
  return {
    tree: flatten(
      nodes[0],
      ids.map((id) => symbols.nameOf(id)),
      joiner.reachedMaxDepth(),
    ),
    ids,
  };
}

/** Gathers the call chains of samples. */
export class ChainTree {
  private readonly root = newNode(0);
  private readonly indexes = new Map<number, number>();

  /** Innermost first. */
  add(ids: readonly number[], period: number): void {
    let node = this.root;
    for (let depth = ids.length - 1; depth >= 0; depth--) {
      const index = getOrAdd(this.indexes, ids[depth], () => this.indexes.size);
      node = getOrAdd(node.children, index, () => ({ ...newNode(index), inferred: false }));
    }
    node.self += period;
    node.samples++;
    node.squares += period ** 2;
  }

  build(symbols: Symbols, event?: string): { tree: CallTree; ids: number[] } {
    const ids = [...this.indexes.keys()];
    const functions = ids.map((id) => symbols.nameOf(id));
    return { tree: flatten(this.root, functions, false, { isSampled: true, event, hasSamples: true }), ids };
  }
}

/** By function: the instructions with callees, and the calls. What a recursive call does counts once, and
 * exception handlers do not count. */
export function totalsByFunction(
  tree: CallTree,
  self = tree.self,
): { total: Float64Array; calls: Float64Array } {
  const [total, calls] = [new Float64Array(tree.functions.length), new Float64Array(tree.functions.length)];
  const own = self.slice();
  for (let node = tree.parent.length - 1; node > 0; node--)
    if (!tree.functions[tree.function[node]].isPause) own[tree.parent[node]] += own[node];
  const onPath = new Uint32Array(tree.functions.length);
  const path = [0];
  for (let node = 1; node < tree.parent.length; node++) {
    while (path.at(-1) !== tree.parent[node]) onPath[tree.function[path.pop()!]]--;
    const index = tree.function[node];
    if (onPath[index]++ === 0) total[index] += own[node];
    calls[index] += tree.calls[node];
    path.push(node);
  }
  return { total, calls };
}

/** The tree turned over: the roots are the functions in which instructions ran, and their children the callers. */
export function invert(tree: CallTree): CallTree {
  const root = newNode(0);
  for (let leaf = 1; leaf < tree.parent.length; leaf++) {
    if (tree.self[leaf] === 0) continue;
    let node = root;
    for (let at = leaf; at !== 0; at = tree.parent[at]) {
      node = getOrAdd(node.children, tree.function[at], () => newNode(tree.function[at]));
      node.calls += tree.calls[leaf];
      node.inferred &&= tree.inferred[at] === 1;
    }
    addSelf(node, tree, leaf);
  }
  return flatten(root, tree.functions, tree.capped, measureOf(tree));
}

/**
 * Only what ran in the chosen functions and their callees, with the outermost of them as the roots. What interrupts
 * them is not their work, and is left out.
 */
export function under(tree: CallTree, isChosen: (name: FunctionName) => boolean): CallTree {
  const [root, chosen] = [newNode(0), tree.functions.map(isChosen)];
  const nodes: (Node | undefined)[] = [undefined];
  for (let n = 1; n < tree.parent.length; n++) {
    const index = tree.function[n];
    const caller = tree.functions[index].isPause ? undefined : nodes[tree.parent[n]];
    const parent = caller ?? (chosen[index] ? root : undefined);
    const node = parent && getOrAdd(parent.children, index, () => newNode(index));
    nodes.push(node);
    if (!node) continue;
    addSelf(node, tree, n);
    node.calls += tree.calls[n];
    node.inferred &&= tree.inferred[n] === 1;
  }
  return flatten(root, tree.functions, tree.capped, measureOf(tree));
}

/** A frame for each function, for samples that have no stacks. */
export function flatTree(functions: (FunctionName & { count: number })[]): CallTree {
  const root = newNode(0);
  functions.forEach(({ count }, n) => root.children.set(n, { ...newNode(n), self: count, inferred: false }));
  return flatten(root, functions, false, { isSampled: true });
}

const keyOf = ({ name, binary }: FunctionName): string => `${binary}\0${name}`;

/** Adds trees up. Frames are one where `rename` gives them the same name and binary. */
export function mergeTrees(
  trees: readonly CallTree[],
  rename: (name: FunctionName) => FunctionName = (name) => name,
): CallTree {
  const [root, functions, indexes] = [newNode(0), [] as FunctionName[], new Map<string, number>()];
  for (const tree of trees) {
    const own = tree.functions
      .map(rename)
      .map((name) => getOrAdd(indexes, keyOf(name), () => functions.push(name) - 1));
    const nodes = [root];
    for (let n = 1; n < tree.parent.length; n++) {
      const index = own[tree.function[n]];
      const node = getOrAdd(nodes[tree.parent[n]].children, index, () => newNode(index));
      addSelf(node, tree, n);
      node.calls += tree.calls[n];
      node.inferred &&= tree.inferred[n] === 1;
      nodes.push(node);
    }
  }
  const isCapped = trees.some(({ capped }) => capped);
  return flatten(root, functions, isCapped, trees.length ? measureOf(trees[0]) : {});
}

/** For each node of a merged tree, the node of another that has the same stack, or -1. */
export function counterparts(tree: CallTree, other: CallTree): Int32Array {
  const indexes = new Map(other.functions.map((name, n) => [keyOf(name), n]));
  const own = tree.functions.map((name) => indexes.get(keyOf(name)));
  const children = new Map<string, number>();
  for (let n = 1; n < other.parent.length; n++) children.set(`${other.parent[n]} ${other.function[n]}`, n);
  const found = new Int32Array(tree.parent.length);
  for (let n = 1; n < found.length; n++)
    found[n] = children.get(`${found[tree.parent[n]]} ${own[tree.function[n]]}`) ?? -1;
  return found;
}

/** The names from the outermost frame to the node's. */
export function stackOf(tree: CallTree, node: number): string[] {
  const names: string[] = [];
  for (let at = node; at !== 0; at = tree.parent[at]) names.push(tree.functions[tree.function[at]].name);
  return names.reverse();
}
