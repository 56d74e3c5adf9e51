/** Every edge of each binary's control-flow graph, in link-time addresses: what LLVM's tools are fed. */
import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { EXITS } from "../../core/enums.ts";
import { toSums } from "../../core/sums.ts";
import { aggregate, type AggregateRows, type QueryContext, type ResolvedFilter } from "../../engine/index.ts";
import { siteKey } from "../common/sites.ts";
import { type BinaryEdges, DIRECT, directTarget, type Edge, lastOf } from "./edges.ts";

/** Returns are left out of the branches: they go where the calls came from. */
export interface BinaryFlow extends BinaryEdges {
  /** The address of its first segment of code. */
  codeStart: bigint;
  /** Straight runs within a function: the ranges, and the steps past a branch that is not taken or a call. */
  straight: Edge[];
  /** In a function with an indirect jump, in their place: each step from one block to the next. */
  steps: Edge[];
  isDisassembled: boolean;
}

interface Place {
  image: number;
  offset: bigint;
}

class Graphs {
  readonly binaries = new Map<number, BinaryFlow>();

  constructor(private readonly context: QueryContext) {}

  range({ image, offset }: Place, last: bigint, count: number): void {
    const [from, to] = [offset, last].map((each) => this.context.symbols.addressOf(image, each));
    this.of(image)?.ranges.push({ from, to, count });
    this.straight({ image, offset }, last, count);
  }

  straight({ image, offset }: Place, last: bigint, count: number): void {
    const { symbols } = this.context;
    const id = symbols.functionAt(image, offset);
    if (count <= 0 || offset === last || id !== symbols.functionAt(image, last)) return;
    // Stubs and code without a name are no functions to an optimiser.
    if (/^\[|@plt$/.test(symbols.nameOf(id).name)) return;
    const [from, to] = [offset, last].map((each) => symbols.addressOf(image, each));
    this.of(image)?.straight.push({ from, to, count });
  }

  branch(source: Place, target: Place | undefined, counts: Pick<Edge, "count" | "mispredicts">): void {
    const [from, to] = [source, target].map(
      (place) => place && this.context.symbols.addressOf(place.image, place.offset),
    );
    const isWithin = source.image === target?.image;
    this.of(source.image)?.branches.push({ from, to: isWithin ? to : undefined, ...counts });
    if (target && !isWithin) this.of(target.image)?.branches.push({ to, ...counts });
  }

  /** Nothing without the binary, whose addresses are then unknown. */
  private of(image: number): BinaryFlow | undefined {
    const { symbols } = this.context;
    const code = symbols.segmentsOf(image).at(0);
    return (
      code &&
      getOrAdd(this.binaries, image, () => ({
        ...symbols.identityOf(image),
        codeStart: code.address,
        ranges: [],
        branches: [],
        straight: [],
        steps: [],
        isDisassembled: true,
      }))
    );
  }
}

const targetOf = ({ targetImage, targetOffset }: AggregateRows["targets"]): Place => ({
  image: targetImage,
  offset: targetOffset,
});

/**
 * After a call or an exception, the trace does not say that execution goes on. It has done so as often as the next
 * block ran without having been branched or fallen to.
 */
class Arrivals {
  private readonly unexplained = new Map<string, number>();

  add({ image, offset }: Place, count: number): void {
    const key = siteKey(image, offset);
    this.unexplained.set(key, (this.unexplained.get(key) ?? 0) + count);
  }

  take(place: Place, most: number): number {
    const count = Math.max(0, Math.min(most, this.unexplained.get(siteKey(place.image, place.offset)) ?? 0));
    this.add(place, -count);
    return count;
  }
}

async function addTrace(
  context: QueryContext,
  graphs: Graphs,
  { blocks, targets }: { blocks: AggregateRows["blocks"][]; targets: AggregateRows["targets"][] },
  control: Control,
): Promise<void> {
  const arrivals = new Arrivals();
  const interrupted: { last: Place; next: Place; count: number }[] = [];
  for (const block of blocks.filter(({ runs, instructions }) => runs && instructions)) {
    control.signal?.throwIfAborted();
    const { image, runs, taken } = block;
    const exit = EXITS[block.exit];
    const last = { image, offset: lastOf(block) };
    const next = { image, offset: block.offset + BigInt(block.size) };
    graphs.range(block, last.offset, runs);
    arrivals.add(block, runs);
    if (exit === "none" || exit === "barrier") {
      interrupted.push({ last, next, count: runs });
      continue;
    }
    graphs.straight(last, next.offset, runs - taken);
    arrivals.add(next, taken - runs);
    if (exit.endsWith("call")) interrupted.push({ last, next, count: taken });
    if (!taken || !DIRECT.includes(exit)) continue;
    const offset = await directTarget(context, image, last.offset);
    graphs.branch(last, offset === undefined ? undefined : { image, offset }, { count: taken });
    if (offset !== undefined) arrivals.add({ image, offset }, -taken);
  }
  for (const row of targets) {
    graphs.branch(row, targetOf(row), { count: row.count });
    arrivals.add(targetOf(row), -row.count);
  }
  for (const { last, next, count } of interrupted)
    graphs.straight(last, next.offset, arrivals.take(next, count));
}

async function addSamples(
  { code }: QueryContext,
  graphs: Graphs,
  { sites, jumps }: { sites: AggregateRows["sites"][]; jumps: AggregateRows["jumps"][] },
  control: Control,
): Promise<void> {
  for (const row of jumps) {
    control.signal?.throwIfAborted();
    const { count, mispredicts } = row;
    if ((await code.placeOf(row.image, row.offset)).exit !== "return")
      graphs.branch(row, targetOf(row), { count, mispredicts });
  }
  for (const site of sites) {
    const { branches, notTaken } = toSums(site.sums);
    graphs.straight(site, site.offset + 4n, Math.min(branches, notTaken));
  }
}

/** A tool that cannot follow an indirect jump has no graph of its function, and no use for a straight run in it. */
async function splitRuns(
  { code, symbols }: QueryContext,
  image: number,
  flow: BinaryFlow,
  control: Control,
): Promise<void> {
  const functionOf = ({ from = 0n }: Edge): number =>
    symbols.frameOf(symbols.functionAt(image, symbols.offsetsOf(image, { from, until: from + 1n })[0].from));
  const [ran, jumping] = [new Set(flow.straight.map(functionOf)), new Set<number>()];
  for (const { id, from, until } of symbols.stretchesIn(image)) {
    control.signal?.throwIfAborted();
    const frame = symbols.frameOf(id);
    if (ran.has(frame) && (await code.hasIndirectJump(image, from, until))) jumping.add(frame);
  }
  const starts = new Set(flow.ranges.map(({ from }) => from));
  for (const { from = 0n, to = 0n, count } of flow.straight.filter((run) => jumping.has(functionOf(run)))) {
    for (let at = from + 4n; at <= to; at += 4n)
      if (starts.has(at) || !starts.size) flow.steps.push({ from: at - 4n, to: at, count });
  }
  flow.straight = flow.straight.filter((run) => !jumping.has(functionOf(run)));
}

export async function controlFlow(
  context: QueryContext,
  filter: ResolvedFilter,
  _: object,
  control: Control,
): Promise<BinaryFlow[]> {
  const graphs = new Graphs(context);
  if (context.recording.trace?.kind === "etm")
    await addTrace(
      context,
      graphs,
      await aggregate(context, filter, { names: ["blocks", "targets"] }, control),
      control,
    );
  else
    await addSamples(
      context,
      graphs,
      await aggregate(context, filter, { names: ["sites", "jumps"] }, control),
      control,
    );
  for (const [image, flow] of graphs.binaries) {
    flow.isDisassembled = !!(await context.symbols.filesOf(image)).binary?.isAarch64;
    await splitRuns(context, image, flow, control);
  }
  return [...graphs.binaries.values()];
}
