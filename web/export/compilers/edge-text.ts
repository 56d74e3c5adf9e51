// Formats addresses and edges for the text profiles of AutoFDO, llvm-profgen and BOLT. An edge is a range of
// instructions that ran, or a branch that was taken, with its count. Other tools read this text, so its
// format must not change.

import type { Edge } from "../../analyses/control-flow/edges.ts";

/**
 * Returns hexadecimal digits without `0x`. An unknown address is 0, and a negative address wraps around at 64
 * bits.
 */
export function hexAddress(address = 0n): string {
  return BigInt.asUintN(64, address).toString(16);
}

/**
 * Yields the number of edges, and then `FROM-TO:COUNT` for each range, or `FROM->TO:COUNT` for each branch.
 */
export function* countedEdgeLines(edges: readonly Edge[], separator: "-" | "->"): Generator<string> {
  yield String(edges.length);
  for (const { from, to, count } of edges) yield `${hexAddress(from)}${separator}${hexAddress(to)}:${count}`;
}
