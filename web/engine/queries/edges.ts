/** The ranges that ran and the branches that were taken, by binary: what compilers are fed. */
import type { Image } from "../../perf/tasks.ts";
import { compare, getOrAdd } from "../collections.ts";
import { EXITS } from "../enums.ts";
import type { ResolvedFilter } from "../filter.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "./context.ts";
import { tally, type TallyRows } from "./tallies.ts";

/** Offsets in the file. A range's `to` is its last instruction. As in simpleperf, an indirect branch has no `to`. */
export interface Edge {
  from: bigint;
  to?: bigint;
  count: number;
}

export interface BinaryEdges extends Image {
  ranges: Edge[];
  branches: Edge[];
}

const DIRECT: (typeof EXITS)[number][] = ["jump", "call"];
const BRANCHES: typeof DIRECT = [...DIRECT, "indirect jump", "indirect call", "return"];

function merged(edges: Edge[]): Edge[] {
  const byPlace = new Map<string, Edge>();
  for (const edge of edges)
    getOrAdd(byPlace, `${edge.from} ${edge.to}`, () => ({ ...edge, count: 0 })).count += edge.count;
  return [...byPlace.values()].sort((a, b) => compare(a.from, b.from) || compare(a.to ?? -1n, b.to ?? -1n));
}

async function directTarget(
  { code, symbols }: QueryContext,
  image: number,
  offset: bigint,
): Promise<bigint | undefined> {
  const { target } = await code.placeOf(image, offset);
  return target === undefined
    ? undefined
    : symbols.offsetsOf(image, { from: target, until: target + 1n }).at(0)?.from;
}

const lastOf = ({ offset, size, instructions }: TallyRows["blocks"]): bigint =>
  offset + BigInt(size - Math.floor(size / instructions));

export async function edges(
  context: QueryContext,
  filter: ResolvedFilter,
  _: object,
  control: Control,
): Promise<BinaryEdges[]> {
  const { blocks } = await tally(context, filter, { names: ["blocks"] }, control);
  const binaries = new Map<number, BinaryEdges>();
  const of = (image: number): BinaryEdges =>
    getOrAdd(binaries, image, () => ({ ...context.recording.images[image], ranges: [], branches: [] }));
  for (const block of blocks.filter(({ runs, instructions }) => runs && instructions)) {
    const { image, offset, runs, taken, exit } = block;
    of(image).ranges.push({ from: offset, to: lastOf(block), count: runs });
    if (!taken || !BRANCHES.includes(EXITS[exit])) continue;
    const to = DIRECT.includes(EXITS[exit]) ? await directTarget(context, image, lastOf(block)) : undefined;
    of(image).branches.push({ from: lastOf(block), to, count: taken });
  }

  return [...binaries.values()]
    .map((binary) => ({ ...binary, ranges: merged(binary.ranges), branches: merged(binary.branches) }))
    .sort((a, b) => compare(a.path, b.path));
}
