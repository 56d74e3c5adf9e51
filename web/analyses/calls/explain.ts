// The query behind `sightline why`, which explains why one call in an instruction trace was slow. It compares
// the call with the typical call of its function, which is the call of median length: which callee took the
// extra time, and at which branch the two calls diverged.
//
// A position is the number of instructions that a thread has run so far. A replay decodes a part of the trace
// again, with call stacks and clocks, and a `ThreadPath` gives a thread's instruction and stack at any
// position. The excess of a callee is how much longer it took in the slow call. The thread index says where
// in the trace each thread ran, and the overview is the cached result of one replay of the whole trace.

import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import { type Axis, isPause } from "../../core/enums.ts";
import type { CallRows } from "../../core/replay-types.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { Call, CallRef } from "../common/call.ts";
import { isSameCall, toCall } from "./call.ts";
import { compareTrees, type Difference, findBlame, flattenTree } from "./difference-tree.ts";
import { durationHistogramOf } from "./duration-histogram.ts";
import {
  type CallOnPath,
  type DivergenceResult,
  findFirstDivergence,
  type Divergence,
} from "./divergence.ts";
import { overviewOf } from "./overview.ts";
import { ThreadPath } from "./path.ts";
import { replay, type ReplayedPiece, type ReplayOptions } from "./replay.ts";
import { segmentsAt, type ThreadIndex, threadIndexOf } from "./thread-index.ts";
import { addReplayedTree, newTimedNode, type TimedNode } from "./timed-tree.ts";

export interface Explanation {
  /** What the lengths are measured in: time, cycles or instructions. */
  axis: Axis;
  call: Call;
  /** How many calls of the function pass the filter. */
  count: number;
  /** The median of the function's other calls. If there are none, `rows` has only the tree of `call`. */
  typical?: Call;
  /** The compared call trees, depth first, with the greatest excess first. */
  rows: Difference[];
  /**
   * One of `rows` can be blamed for the excess. This is the deepest function below that row that still has
   * most of the excess.
   */
  spentIn?: string;
  /** The first divergence of the two calls. */
  divergence?: DivergenceResult;
  /** The branch that led to the blamed work. It is absent if none was found, or if it is `divergence`. */
  decidingDivergence?: Divergence;
}

class CallExplainer {
  /**
   * This control cancels work without reporting progress. The short replays use it, so that only the long
   * passes move the progress bar.
   */
  private readonly silentControl: Control;

  constructor(
    private readonly context: QueryContext,
    private readonly threadIndex: ThreadIndex,
    private readonly filter: ResolvedFilter,
    private readonly control: Control,
  ) {
    this.silentControl = { signal: control.signal };
  }

  async explain(call: Call): Promise<Explanation> {
    const { context, threadIndex } = this;
    const { count, typical } = await this.findTypicalCall(call);
    const [slowTree, typicalTree] = await Promise.all([this.treeOf(call), typical && this.treeOf(typical)]);
    const root = compareTrees(context.symbols, call.functionId, slowTree, typicalTree);
    const { axis } = threadIndex;
    if (!typical) return { axis, call, count, rows: flattenTree(root) };

    const divergence = await findFirstDivergence(this.onPath(call), this.onPath(typical), "followCallees");
    const { statistics } = await overviewOf(context, threadIndex, this.silentControl);
    const blame = findBlame(root, (id) => statistics.functions.get(id)?.calls ?? 0);
    if (blame) blame.blamed.isBlamed = true;
    const deciding = blame && (await this.findDecidingDivergence(call, typical, blame.decider));
    // A `divergence` that is not an object is "same" or "unknown", which both mean that none was found.
    const isDecidedAtFirstDivergence =
      typeof divergence === "object" && divergence.slow.position === deciding?.slow.position;
    return {
      axis,
      call,
      count,
      typical,
      rows: flattenTree(root),
      spentIn: blame?.spentIn?.function,
      divergence,
      decidingDivergence: isDecidedAtFirstDivergence ? undefined : deciding,
    };
  }

  /**
   * Counts the selected calls of a call's function, and finds the median call among the other calls that ran
   * at least one instruction.
   */
  private async findTypicalCall(call: Call): Promise<{ count: number; typical?: Call }> {
    const { context, threadIndex, filter, control } = this;
    const functionIds = [call.functionId];
    const { count, sample } = await durationHistogramOf(context, threadIndex, functionIds, filter, control);
    // `sample` is a uniform sample of the calls, or all of them if they are few, and is sorted by length.
    const others = sample.filter((other) => !isSameCall(other, call) && other.endPosition > other.position);
    return { count, typical: others.at(Math.floor((others.length - 1) / 2)) };
  }

  private onPath(call: Call): CallOnPath {
    return { call, path: new ThreadPath(this.context, this.threadIndex, call.tid, this.silentControl) };
  }

  /** Decodes the instructions of one call again. */
  private replayCall(call: Call, options: ReplayOptions = {}): AsyncGenerator<ReplayedPiece> {
    const { tid, position: from, endPosition: until } = call;
    const segments = segmentsAt(this.threadIndex, tid, from, until);
    const scan = { segments, options: { ...options, from, until } };
    return replay(this.context, this.threadIndex, scan, this.silentControl);
  }

  /** Returns the tree of all that happened in one call. */
  private async treeOf(call: Call): Promise<TimedNode> {
    const root = newTimedNode();
    for await (const replayed of this.replayCall(call)) addReplayedTree(root, replayed);
    // The replayed tree begins with the thread's outermost function, so the call's node lies down its stack.
    const stack = await this.onPath(call).path.stackAt(call.position);
    let node = root;
    for (const { functionId } of stack.slice(0, call.depth + 1))
      node = node.children.get(functionId) ?? newTimedNode(functionId);
    return { ...node, calls: 1 };
  }

  /**
   * Finds the branch that led to the blamed work. `decider` is the function that contains that branch. Its
   * longest call inside the slow call is compared with its longest call inside the typical call.
   */
  private async findDecidingDivergence(
    slow: Call,
    typical: Call,
    decider: Difference,
  ): Promise<Divergence | undefined> {
    const inSlow = await this.findLongestCallWithin(slow, decider);
    if (!inSlow) return undefined;
    let inTypical = await this.findLongestCallWithin(typical, decider);
    // If the typical call never reaches that function, the median of that function's calls is used.
    if (!inTypical && !isPause(inSlow.functionId)) inTypical = (await this.findTypicalCall(inSlow)).typical;
    if (!inTypical) return undefined;
    const result = await findFirstDivergence(this.onPath(inSlow), this.onPath(inTypical), "skipCallees");
    return typeof result === "object" ? result : undefined;
  }

  /**
   * Finds the longest call of the function `id` that lies `level` frames below the call `outer`. Of equally
   * long calls, it returns the first.
   */
  private async findLongestCallWithin(outer: Call, { id, level }: Difference): Promise<Call | undefined> {
    if (level === 0) return outer;
    const { context, threadIndex } = this;
    let longest: Call | undefined;
    function search(rows: CallRows): void {
      for (let row = 0; row < rows.function.length; row++) {
        const position = rows.position[row];
        const isOfNode = rows.function[row] === id && rows.depth[row] === outer.depth + level;
        if (!isOfNode || position < outer.position) continue;
        const length = rows.end[row] - rows.start[row];
        if (
          !longest ||
          length > longest.axisLength ||
          (length === longest.axisLength && position < longest.position)
        ) {
          longest = toCall(context.symbols, threadIndex, rows, row);
        }
      }
    }
    const overview = await overviewOf(context, threadIndex, this.silentControl);
    // A replay reports, in `watched`, only the calls that lie within one run of the thread on a CPU. The
    // overview has the longer calls.
    search(overview.longCalls.within(outer.tid, outer.position, outer.endPosition));
    for await (const { watched } of this.replayCall(outer, { watched: [id] })) search(watched);
    return longest;
  }
}

export async function explain(
  context: QueryContext,
  filter: ResolvedFilter,
  request: { call: CallRef; axis?: Axis },
  control: Control,
): Promise<Explanation> {
  const threadIndex = await threadIndexOf(context, request.axis, control);
  const path = new ThreadPath(context, threadIndex, request.call.tid, control);
  const call = await path.callAt(request.call);
  // A pause, such as a system call or an interrupt, has a frame on the stack as a function does.
  if (isPause(call.functionId))
    throw new InputError(`${call.function} is no function.`, "Pick the handler above it.");
  return new CallExplainer(context, threadIndex, filter, control).explain(call);
}
