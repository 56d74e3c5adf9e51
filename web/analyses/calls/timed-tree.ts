import { getOrAdd } from "../../base/collections.ts";
import { isPause } from "../../core/enums.ts";
import type { Replayed } from "../../core/stack-rows.ts";

/** The counts are a node's own. A pause is a node, which has the time that the thread stood still. */
export interface TimedNode {
  id: number;
  instructions: number;
  work: number;
  paused: number;
  calls: number;
  children: Map<number, TimedNode>;
}

export const newNode = (id = -1): TimedNode => ({
  id,
  instructions: 0,
  work: 0,
  paused: 0,
  calls: 0,
  children: new Map(),
});

export function graft(root: TimedNode, { nodes }: Replayed): void {
  const own = [root];
  for (let row = 1; row < nodes.parent.length; row++) {
    const id = nodes.function[row];
    const node = getOrAdd(own[nodes.parent[row]].children, id, () => newNode(id));
    node.instructions += nodes.instructions[row];
    node.work += nodes.work[row];
    node.paused += nodes.paused[row];
    node.calls += nodes.calls[row];
    own.push(node);
  }
}

/** With callees. What a recursive call does counts once, and pauses and exception handlers do not count. */
export interface Inclusive {
  instructions: number;
  work: number;
  calls: number;
}

export interface Totals {
  functions: Map<number, Inclusive & { selfWork: number }>;
  edges: Map<string, Inclusive & { caller: number; callee: number }>;
}

export function totalsOf(root: TimedNode): Totals {
  const totals: Totals = { functions: new Map(), edges: new Map() };
  const visit = (node: TimedNode, caller: number, onPath: Set<Inclusive>): Omit<Inclusive, "calls"> => {
    const { id } = node;
    const own = getOrAdd(totals.functions, id, () => ({ instructions: 0, work: 0, calls: 0, selfWork: 0 }));
    const edge = getOrAdd(totals.edges, `${caller} ${id}`, () => ({
      instructions: 0,
      work: 0,
      calls: 0,
      caller,
      callee: id,
    }));
    const outermost = [own, edge].filter((each) => !onPath.has(each));
    for (const each of outermost) onPath.add(each);
    let [instructions, work] = [node.instructions, node.work + node.paused];
    own.selfWork += work;
    for (const child of node.children.values()) {
      const below = visit(child, id, isPause(child.id) ? new Set() : onPath);
      if (isPause(child.id)) continue;
      instructions += below.instructions;
      work += below.work;
    }
    own.calls += node.calls;
    edge.calls += node.calls;
    for (const each of outermost) {
      onPath.delete(each);
      each.instructions += instructions;
      each.work += work;
    }
    return { instructions, work };
  };
  for (const child of root.children.values()) visit(child, -1, new Set());
  return totals;
}
