import type { CallTree } from "../../../engine/index.ts";

/** Where each node of a tree lies: its row, and its left edge in instructions. */
export interface FlameLayout {
  tree: CallTree;
  depth: Uint16Array;
  left: Float64Array;
  /** The node after the last of its descendants. */
  end: Uint32Array;
  rows: number;
}

export function layOutFlame(tree: CallTree): FlameLayout {
  const count = tree.parent.length;
  const [depth, left, end] = [new Uint16Array(count), new Float64Array(count), new Uint32Array(count)];
  const filled = new Float64Array(count);
  let rows = 1;
  for (let node = 1; node < count; node++) {
    const parent = tree.parent[node];
    depth[node] = depth[parent] + 1;
    left[node] = left[parent] + filled[parent];
    filled[parent] += tree.total[node];
    rows = Math.max(rows, depth[node] + 1);
  }
  for (let node = count - 1; node >= 0; node--) {
    end[node] ||= node + 1;
    if (node > 0) end[tree.parent[node]] ||= end[node];
  }
  return { tree, depth, left, end, rows };
}

export function frameName({ functions, function: index }: CallTree, node: number): string {
  return node === 0 ? "All" : functions[index[node]].name;
}

export function childrenOf({ end }: FlameLayout, node: number): number[] {
  const children: number[] = [];
  for (let child = node + 1; child < end[node]; child = end[child]) children.push(child);
  return children;
}

/** Names do not tell the functions of two programs apart, so this tries each that fits. It gets as deep as it can. */
export function findStack(layout: FlameLayout, names: readonly string[]): number {
  let reached = [0];
  for (const name of names) {
    const next = reached
      .flatMap((node) => childrenOf(layout, node))
      .filter((child) => frameName(layout.tree, child) === name);
    if (!next.length) break;
    reached = next;
  }
  return reached.reduce((a, b) => (layout.tree.total[b] > layout.tree.total[a] ? b : a));
}

/** The node in a row at a position, in instructions, while `focus` fills the width. */
export function nodeAt(
  layout: FlameLayout,
  focus: number,
  row: number,
  position: number,
): number | undefined {
  const { tree, depth, left } = layout;
  let node: number | undefined = focus;
  while (depth[node] > row) node = tree.parent[node];
  while (node !== undefined && depth[node] < row) {
    node = childrenOf(layout, node).find(
      (child) => position >= left[child] && position < left[child] + tree.total[child],
    );
  }
  return node;
}

/** The instructions in and below the frames that match, each counted once. */
export function matchedTotal({ tree, end }: FlameLayout, matched: readonly boolean[]): number {
  let total = 0;
  for (let node = 1; node < end[0];) {
    const isMatch = matched[tree.function[node]];
    if (isMatch) total += tree.total[node];
    node = isMatch ? end[node] : node + 1;
  }
  return total;
}
