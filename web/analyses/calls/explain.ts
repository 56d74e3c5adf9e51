/** Why was it slow? One call against the typical call of its function. */
import { compare, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import { type Axis, isPause } from "../../core/enums.ts";
import type { CallRows } from "../../core/stack-rows.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { Call, CallRef } from "../common/call.ts";
import { isSameCall, toCall } from "./call.ts";
import { type DurationHistogram, durationHistogramOf } from "./duration-histogram.ts";
import { type Comparison, firstFork, type Fork } from "./fork.ts";
import { Path } from "./path.ts";
import { replay } from "./replay.ts";
import { outlineOf } from "./survey.ts";
import { segmentsAt, type ThreadIndex, threadIndexOf } from "./thread-index.ts";
import { graft, newNode, type TimedNode } from "./timed-tree.ts";

/** With callees and pauses. */
export type Cost = Record<"length" | "instructions" | "calls", number>;

export interface Difference {
  id: number;
  function: string;
  binary: string;
  /** Below the call. */
  level: number;
  slow: Cost;
  typical: Cost;
  excess: number;
  isBlamed: boolean;
}

export interface Explanation {
  axis: Axis;
  call: Call;
  /** How many calls of the function the selection has. */
  count: number;
  /** The median of the others. Without one, `rows` are only the call's own tree. */
  typical?: Call;
  /** Depth first, with the greatest excess first. */
  rows: Difference[];
  /** The last callee of the blamed one that still has most of the excess. */
  spentIn?: string;
  fork?: Comparison;
  /** In the function that decided on the blamed work, if that is another branch. */
  decidingFork?: Fork;
}

interface Node extends Difference {
  children: Node[];
}

/** A callee is blamed if it has this much of the call's excess. */
const BLAME = 0.5;
/** A call that is this little longer than the typical one needs no blame. */
const MIN_EXCESS = 0.1;

const windowOf = (
  threadIndex: ThreadIndex,
  { tid, position, endPosition }: Call,
): { segments: number[]; from: number; until: number } => ({
  segments: segmentsAt(threadIndex, tid, position, endPosition),
  from: position,
  until: endPosition,
});

async function treeOf(
  context: QueryContext,
  threadIndex: ThreadIndex,
  [path, call]: [Path, Call],
  control: Control,
): Promise<TimedNode> {
  const { segments, ...wants } = windowOf(threadIndex, call);
  let node = newNode();
  for await (const replayed of replay(context, threadIndex, { segments, wants }, control))
    graft(node, replayed);
  for (const { id } of (await path.stackAt(call.position)).slice(0, call.depth + 1))
    node = node.children.get(id) ?? newNode(id);
  return { ...node, calls: 1 };
}

function differ(
  context: QueryContext,
  id: number,
  level: number,
  slow = newNode(),
  typical = newNode(),
): Node {
  const children = [...new Set([...slow.children.keys(), ...typical.children.keys()])]
    .map((each) => differ(context, each, level + 1, slow.children.get(each), typical.children.get(each)))
    .filter((child) =>
      [child.slow, child.typical].some((cost) => cost.length || cost.instructions || cost.calls),
    )
    .sort(
      (a, b) =>
        b.excess - a.excess || b.slow.instructions - a.slow.instructions || compare(a.function, b.function),
    );
  const costOf = (own: TimedNode, side: "slow" | "typical"): Cost => ({
    length: own.work + own.paused + sum(children.map((child) => child[side].length)),
    instructions: own.instructions + sum(children.map((child) => child[side].instructions)),
    calls: own.calls,
  });
  const { name, binary } = context.symbols.nameOf(id);
  const costs = { slow: costOf(slow, "slow"), typical: costOf(typical, "typical") };
  return {
    id,
    function: name,
    binary,
    level,
    ...costs,
    excess: costs.slow.length - costs.typical.length,
    isBlamed: false,
    children,
  };
}

/** From the call down, the nodes that each have most of its excess. */
function chainOfExcess(root: Node): Node[] {
  const chain = [root];
  for (let [next] = root.children; next?.excess >= BLAME * root.excess; [next] = next.children)
    chain.push(next);
  return chain;
}

/** Of the callees that the typical call does not have, the first that is rarest in the trace. Else the last of all. */
function culpritIn(chain: Node[], callsOf: (id: number) => number): number {
  const rarity = chain.map(({ id, typical }) =>
    typical.calls || typical.instructions ? Infinity : callsOf(id),
  );
  const rarest = Math.min(...rarity);
  return rarest === Infinity ? chain.length - 1 : rarity.indexOf(rarest);
}

function medianOf({ sample }: DurationHistogram, besides: Call): Call | undefined {
  const others = sample.filter((other) => !isSameCall(other, besides) && other.endPosition > other.position);
  return others.at(Math.floor((others.length - 1) / 2));
}

function flatten({ children, ...row }: Node, rows: Difference[] = []): Difference[] {
  rows.push(row);
  for (const child of children) flatten(child, rows);
  return rows;
}

/** The longest call of a node's function inside a call. */
async function longestWithin(
  context: QueryContext,
  threadIndex: ThreadIndex,
  call: Call,
  { id, level }: Node,
  control: Control,
): Promise<Call | undefined> {
  if (level === 0) return call;
  const { segments, from, until } = windowOf(threadIndex, call);
  let longest: Call | undefined;
  const look = (rows: CallRows): void =>
    rows.function.forEach((each, row) => {
      const fits = each === id && rows.depth[row] === call.depth + level && rows.position[row] >= from;
      const length = rows.end[row] - rows.start[row];
      if (
        fits &&
        (!longest ||
          length > longest.length ||
          (length === longest.length && rows.position[row] < longest.position))
      )
        longest = toCall(context.symbols, threadIndex, rows, row);
    });
  const outline = await outlineOf(context, threadIndex, control);
  look(outline.long.within(call.tid, from, until));
  for await (const { watched } of replay(
    context,
    threadIndex,
    { segments, wants: { from, until, watched: [id] } },
    control,
  ))
    look(watched);
  return longest;
}

export async function explain(
  context: QueryContext,
  filter: ResolvedFilter,
  request: { call: CallRef; axis?: Axis },
  control: Control,
): Promise<Explanation> {
  const threadIndex = await threadIndexOf(context, request.axis, control);
  const quietly = { signal: control.signal };
  const withPath = (own: Call): [Path, Call] => [new Path(context, threadIndex, own.tid, quietly), own];
  const call = await new Path(context, threadIndex, request.call.tid, control).callAt(request.call);
  if (isPause(call.id))
    throw new InputError(`${call.function} is no function.`, "Pick the handler above it.");
  const spread = await durationHistogramOf(context, threadIndex, [call.id], filter, control);
  const [count, typical] = [spread.count, medianOf(spread, call)];

  const trees = await Promise.all(
    [call, typical].map(async (own) => own && treeOf(context, threadIndex, withPath(own), quietly)),
  );
  const root = differ(context, call.id, 0, ...trees);
  if (!typical) return { axis: threadIndex.axis, call, count, rows: flatten(root) };

  const fork = await firstFork(withPath(call), withPath(typical), false);
  let spentIn: string | undefined;
  let decidingFork: Fork | undefined;
  if (root.excess > MIN_EXCESS * root.typical.length) {
    const chain = chainOfExcess(root);
    const { functions } = await outlineOf(context, threadIndex, quietly);
    spentIn = chain.splice(culpritIn(chain, (id) => functions.get(id)?.calls ?? 0) + 1).at(-1)?.function;
    const blamed = chain[chain.length - 1];
    blamed.isBlamed = true;
    const decider = blamed.slow.calls > blamed.typical.calls ? (chain.at(-2) ?? root) : blamed;
    const slow = await longestWithin(context, threadIndex, call, decider, quietly);
    const usual =
      (await longestWithin(context, threadIndex, typical, decider, quietly)) ??
      (slow && !isPause(slow.id)
        ? medianOf(await durationHistogramOf(context, threadIndex, [slow.id], filter, control), slow)
        : undefined);
    const found = slow && usual && (await firstFork(withPath(slow), withPath(usual), true));
    if (typeof found === "object" && (typeof fork !== "object" || found.slow.position !== fork.slow.position))
      decidingFork = found;
  }
  return { axis: threadIndex.axis, call, count, typical, rows: flatten(root), spentIn, fork, decidingFork };
}
