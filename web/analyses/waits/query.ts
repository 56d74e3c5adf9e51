// Says where threads waited off the CPU. A flat profile cannot, since every wait ends in the scheduler. So
// each stack of the event `off-cpu` is put down to the innermost function of the program's own code, and to the
// reason that the frames inside that function show.
//
// The call tree is a table with an array for each column. Node 0 is the root, and a node's `self` is the
// nanoseconds of the waits whose stacks end in it. An image is a mapped binary.

import { compare, getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import {
  type CallTree,
  type QueryContext,
  type ResolvedFilter,
  stackNames,
  summarize,
} from "../../engine/index.ts";
import { OFF_CPU } from "../../perf/event-kinds.ts";
import type { FunctionName } from "../../symbols/symbols.ts";
import { findReason, isRuntime, reasonOfPrimitive, type WaitReason } from "./reasons.ts";

/** The waits of one function for one reason. */
export interface WaitPlace {
  function: string;
  binary: string;
  reason: WaitReason;
  samples: number;
  nanoseconds: number;
  /** The function that shows the reason, such as `pthread_join`, in the place's stack with the most time. */
  via?: string;
  /** The names of that stack's frames, from the outermost down to `function`. */
  stack: string[];
}

export interface WaitPlaces {
  /** The place with the most time comes first. */
  places: WaitPlace[];
  nanoseconds: number;
  /** Whether any stack has more than the sampled function. */
  hasCallers: boolean;
}

/** How well a frame names the place of a wait. A higher rank is better. */
const Rank = { NO_CODE: 0, KERNEL: 1, RUNTIME_LIBRARY: 2, RUNTIME_IN_PROGRAM: 3, OWN_CODE: 4 };

function rankOf({ recording }: QueryContext, { name, binary, image, isPause }: FunctionName): number {
  if (isPause) return Rank.NO_CODE;
  const { kind } = recording.images[image];
  if (kind === "kernel" || kind === "module" || binary === "[kernel]") return Rank.KERNEL;
  // An address in no mapping is most often a stack that was followed too far.
  if (kind === "placeholder") return Rank.NO_CODE;
  if (isRuntime(/* name */ "", binary)) return Rank.RUNTIME_LIBRARY;
  // A thread's lambda is often inlined into a function of the standard library, which then stands for it.
  return isRuntime(name, binary) ? Rank.RUNTIME_IN_PROGRAM : Rank.OWN_CODE;
}

/**
 * Returns, for each node, the node of its stack that a wait is put down to. That is the innermost frame of the
 * program's own code. In a stack without any, it is the outermost frame of the best rank.
 */
function findPlaceNodes(context: QueryContext, tree: CallTree): Uint32Array {
  const ranks = tree.functions.map((name) => rankOf(context, name));
  const placeNodes = new Uint32Array(tree.parent.length);
  for (let node = 1; node < placeNodes.length; node++) {
    const outer = placeNodes[tree.parent[node]];
    const rank = ranks[tree.function[node]];
    const isBetter = outer === 0 || rank === Rank.OWN_CODE || rank > ranks[tree.function[outer]];
    placeNodes[node] = isBetter ? node : outer;
  }
  return placeNodes;
}

/** Returns the names of the frames from `outer` down to `inner`, with both. */
function namesBetween(tree: CallTree, outer: number, inner: number): string[] {
  const names: string[] = [];
  for (let node = inner; node !== tree.parent[outer]; node = tree.parent[node]) {
    names.push(tree.functions[tree.function[node]].name);
  }
  return names.reverse();
}

interface Explanation {
  /** The node of the function that the wait is put down to. */
  node: number;
  reason: WaitReason;
  via?: string;
}

/** A program's own lock is taken to lie within this many frames of its futex call. */
const MAX_PRIMITIVE_FRAMES = 6;

/**
 * Explains a futex wait for which no library function gives a reason. It looks from `innermost` outwards for
 * a primitive: a function of the program that is named like a lock, a condition variable or a join. If
 * primitives call each other directly, the outermost of them gives the reason, and its caller is the place.
 */
function explainByPrimitive(tree: CallTree, innermost: number): Explanation | undefined {
  let found: Explanation | undefined;
  let node = innermost;
  for (let depth = 0; depth < MAX_PRIMITIVE_FRAMES && tree.parent[node] !== 0; depth++) {
    const { name } = tree.functions[tree.function[node]];
    const reason = reasonOfPrimitive(name);
    node = tree.parent[node];
    if (reason) found = { node, reason, via: name };
    else if (found) break;
  }
  return found;
}

function explainWait(tree: CallTree, placeNode: number, leaf: number): Explanation {
  const explanation = { node: placeNode, ...findReason(namesBetween(tree, placeNode, leaf)) };
  if (explanation.reason !== "futex") return explanation;
  return explainByPrimitive(tree, placeNode) ?? explanation;
}

function findPlaces(context: QueryContext, tree: CallTree): WaitPlace[] {
  const placeNodes = findPlaceNodes(context, tree);
  const leaves = [...tree.self.keys()].filter((node) => node > 0 && tree.self[node] > 0);
  const places = new Map<string, WaitPlace>();
  // The leaf with the most time comes first, and so gives its place the `via` and the `stack`.
  for (const leaf of leaves.sort((a, b) => tree.self[b] - tree.self[a])) {
    const { node, reason, via } = explainWait(tree, placeNodes[leaf], leaf);
    const { name, binary } = tree.functions[tree.function[node]];
    const place = getOrAdd(places, `${tree.function[node]} ${reason}`, () => ({
      function: name,
      binary,
      reason,
      samples: 0,
      nanoseconds: 0,
      via: via === name ? undefined : via,
      stack: stackNames(tree, node),
    }));
    place.samples += tree.samples?.count[leaf] ?? 0;
    place.nanoseconds += tree.self[leaf];
  }
  return [...places.values()].sort(
    (a, b) => b.nanoseconds - a.nanoseconds || compare(a.function, b.function),
  );
}

/** The query. It is about the event `off-cpu`, whichever event the filter names, and throws if there is none. */
export async function waitPlaces(
  context: QueryContext,
  filter: ResolvedFilter,
  _options: object,
  control: Control,
): Promise<WaitPlaces> {
  const options = { ...control, stacks: true, timeline: false };
  const { tree, period = 0 } = await summarize(context, { ...filter, sampled: OFF_CPU }, options);
  return {
    places: tree ? findPlaces(context, tree) : [],
    nanoseconds: period,
    hasCallers: tree?.parent.some((parent) => parent > 0) ?? false,
  };
}
