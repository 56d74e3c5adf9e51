/** The ranges that ran and the branches that were taken, by binary: what compilers are fed. */
import { compare, getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { type Exit, EXITS } from "../../core/enums.ts";
import { aggregate, type AggregateRows, type QueryContext, type ResolvedFilter } from "../../engine/index.ts";
import type { BinaryIdentity } from "../../symbols/symbols.ts";

/** A range's `to` is its last instruction. A branch lacks the end that is not known, or lies in another binary. */
export interface Edge {
  from?: bigint;
  to?: bigint;
  count: number;
  mispredicts?: number;
}

export interface BinaryEdges extends BinaryIdentity {
  ranges: Edge[];
  branches: Edge[];
}

export const DIRECT: Exit[] = ["jump", "call"];
const BRANCHES: Exit[] = [...DIRECT, "indirect jump", "indirect call", "return"];

/** Adds up those with the same ends, and sorts them. */
export function mergedEdges(edges: readonly Edge[]): Edge[] {
  const byPlace = new Map<string, Required<Pick<Edge, "mispredicts">> & Edge>();
  for (const { from, to, count, mispredicts = 0 } of edges) {
    const edge = getOrAdd(byPlace, `${from} ${to}`, () => ({ from, to, count: 0, mispredicts: 0 }));
    edge.count += count;
    edge.mispredicts += mispredicts;
  }
  return [...byPlace.values()].sort(
    (a, b) => compare(a.from ?? -1n, b.from ?? -1n) || compare(a.to ?? -1n, b.to ?? -1n),
  );
}

export async function directTarget(
  { code, symbols }: QueryContext,
  image: number,
  offset: bigint,
): Promise<bigint | undefined> {
  const { target } = await code.placeOf(image, offset);
  return target === undefined
    ? undefined
    : symbols.offsetsOf(image, { from: target, until: target + 1n }).at(0)?.from;
}

export const lastOf = ({ offset, size, instructions }: AggregateRows["blocks"]): bigint =>
  offset + BigInt(size - Math.floor(size / instructions));

/** In file offsets. As in simpleperf, an indirect branch has no `to`. */
export async function edges(
  context: QueryContext,
  filter: ResolvedFilter,
  _: object,
  control: Control,
): Promise<BinaryEdges[]> {
  const { blocks } = await aggregate(context, filter, { names: ["blocks"] }, control);
  const binaries = new Map<number, BinaryEdges>();
  const of = (image: number): BinaryEdges =>
    getOrAdd(binaries, image, () => ({ ...context.symbols.identityOf(image), ranges: [], branches: [] }));
  for (const block of blocks.filter(({ runs, instructions }) => runs && instructions)) {
    control.signal?.throwIfAborted();
    const { image, offset, runs, taken, exit } = block;
    of(image).ranges.push({ from: offset, to: lastOf(block), count: runs });
    if (!taken || !BRANCHES.includes(EXITS[exit])) continue;
    const to = DIRECT.includes(EXITS[exit]) ? await directTarget(context, image, lastOf(block)) : undefined;
    of(image).branches.push({ from: lastOf(block), to, count: taken });
  }
  return [...binaries.values()];
}
