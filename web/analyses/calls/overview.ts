// The overview is what the queries about calls share. It is made by one replay of a whole instruction trace,
// and then cached. It has the statistics of all functions, the long calls (which outlast one run of their
// thread on a CPU, so that no worker sees them whole), and a coarse level of detail. That is a selection of
// the other calls, from which the flame chart is drawn until the user zooms in.
//
// A segment, here, is a replay segment: a run of one thread on one CPU, which a worker can replay, that is,
// decode again with the right call stack and clock. A piece is the few megabytes of trace that one worker
// decodes. The axis is what calls are measured in: time, cycles or instructions.

import { sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { AXES } from "../../core/enums.ts";
import { deleteWhenCollected } from "../../core/module.ts";
import type { CallRows, LongCalls } from "../../core/replay-types.ts";
import type { QueryContext } from "../../engine/index.ts";
import { detailEverywhere, replay, type ReplayOptions } from "./replay.ts";
import { type CallStatistics, CallStatisticsBuilder, STATISTICS_AGGREGATES } from "./statistics-builder.ts";
import { selectSegments, type ThreadIndex } from "./thread-index.ts";

interface CallOverview {
  statistics: CallStatistics;
  /**
   * This object in the C++ core also holds the coarse level of detail. It is freed when the overview is
   * garbage-collected.
   */
  longCalls: LongCalls;
  /** The resolution of the level of detail, as a length on the axis, by the index of the piece. */
  resolutionByPiece: Map<number, number>;
  /** The greatest number of frames on each thread's stack. */
  stackDepthByThread: Map<number, number>;
}

/**
 * A level of detail cuts the axis into slots as long as its resolution, and keeps the longest call for each
 * slot and stack depth. These limits on the number of slots keep its memory small.
 */
const MAX_SLOTS_IN_ALL = 50_000;
const MAX_SLOTS_PER_PIECE = 2048;

/**
 * Returns the smallest resolution, a power of two, with which the segments fit into the given number of
 * slots.
 */
function chooseResolution(
  { replaySegments }: ThreadIndex,
  segmentsOfPiece: readonly number[],
  slots: number,
): number {
  const lengths = segmentsOfPiece.map((segment) =>
    Math.max(0, replaySegments.until[segment] - replaySegments.from[segment]),
  );
  return 2 ** Math.ceil(Math.log2(Math.max(1, sum(lengths) / slots)));
}

function raiseStackDepths(
  depthByThread: Map<number, number>,
  { replaySegments }: ThreadIndex,
  calls: CallRows,
): void {
  for (let row = 0; row < calls.depth.length; row++) {
    const tid = replaySegments.tid[calls.segment[row]];
    depthByThread.set(tid, Math.max(calls.depth[row] + 1, depthByThread.get(tid) ?? 0));
  }
}

async function buildOverview(
  context: QueryContext,
  threadIndex: ThreadIndex,
  control: Control,
): Promise<CallOverview> {
  const longCalls = new context.core.LongCalls(threadIndex.replaySegments);
  const resolutionByPiece = new Map<number, number>();
  const stackDepthByThread = new Map<number, number>();
  const overview = deleteWhenCollected({ longCalls, resolutionByPiece, stackDepthByThread }, longCalls);

  const slots = Math.min(MAX_SLOTS_PER_PIECE, Math.ceil(MAX_SLOTS_IN_ALL / context.scanner.pieces.length));
  function optionsForPiece(segmentsOfPiece: readonly number[]): ReplayOptions {
    const resolution = chooseResolution(threadIndex, segmentsOfPiece, slots);
    resolutionByPiece.set(threadIndex.replaySegments.piece[segmentsOfPiece[0]], resolution);
    return { detail: detailEverywhere(resolution) };
  }
  const segments = selectSegments(threadIndex, {});
  const scan = { segments, options: optionsForPiece, aggregates: STATISTICS_AGGREGATES };

  const builder = new CallStatisticsBuilder(context, threadIndex);
  try {
    for await (const replayed of replay(context, threadIndex, scan, control)) {
      longCalls.add(replayed);
      builder.addPiece(replayed);
      // `detail` has calls that lie within one segment, and `parts` has the parts of the long calls.
      raiseStackDepths(stackDepthByThread, threadIndex, replayed.detail);
      raiseStackDepths(stackDepthByThread, threadIndex, replayed.parts);
    }
    longCalls.finish();
    builder.addLongCalls(longCalls.all(/* of every function */ []), /* isSelected= */ () => true);
    return Object.assign(overview, { statistics: builder.build() });
  } finally {
    builder.close();
  }
}

/** Returns the overview, which is built once for each axis. */
export function overviewOf(
  context: QueryContext,
  threadIndex: ThreadIndex,
  control: Control,
): Promise<CallOverview> {
  // The first argument names the cache and gives its capacity, and the axis is the key within that cache.
  return context.memo.get(["callOverview", AXES.length], threadIndex.axis, control, (sharedControl) =>
    buildOverview(context, threadIndex, sharedControl),
  );
}
