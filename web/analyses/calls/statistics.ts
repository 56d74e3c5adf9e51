// Gets the statistics (the totals of each function and of each pair of caller and callee) of the calls that a
// filter selects in instruction trace. The tables of function times and the insights about calls use them.
//
// A segment, here, is a replay segment: a run of one thread on one CPU, which a worker can replay, that is,
// decode again with the right call stack and clock. The overview is the cached result of one replay of the
// whole trace, and has the statistics for a filter that selects everything. Any other filter needs a replay
// of its own. A long call reaches across several segments, so no worker sees it whole. Its totals therefore
// always come from the overview, and the filtered replay only tells whether it is selected. Like any call, it
// is selected if it begins inside the filter, and then counts with its whole length.
//
// The `ThreadIndex` lists the segments of each thread, and has the axis: whether lengths are time, cycles or
// instructions.

import type { Control } from "../../base/control.ts";
import { type QueryContext, type ResolvedFilter, selectsAll } from "../../engine/index.ts";
import { SelectedLongCalls } from "./long-calls.ts";
import { overviewOf } from "./overview.ts";
import { replay } from "./replay.ts";
import { type CallStatistics, CallStatisticsBuilder, STATISTICS_AGGREGATES } from "./statistics-builder.ts";
import { selectSegments, type ThreadIndex } from "./thread-index.ts";

async function replaySelection(
  context: QueryContext,
  threadIndex: ThreadIndex,
  filter: ResolvedFilter,
  control: Control,
): Promise<CallStatistics> {
  const overview = await overviewOf(context, threadIndex, control);
  const segments = selectSegments(threadIndex, filter);
  // `aggregates` names the tables that the workers fill. Totals need none of the replay's other `options`.
  const scan = { segments, filter, options: {}, aggregates: STATISTICS_AGGREGATES };
  const selectedLongCalls = new SelectedLongCalls();
  const builder = new CallStatisticsBuilder(context, threadIndex);
  try {
    // Each result is that of a piece, the batch of segments that one worker was given.
    for await (const replayed of replay(context, threadIndex, scan, control)) {
      selectedLongCalls.add(replayed);
      builder.addPiece(replayed);
    }
    // The long calls are one table with an array for each column, so rows are picked without copying it.
    const longCalls = overview.longCalls.all(/* of every function */ []);
    builder.addLongCalls(longCalls, (row) => selectedLongCalls.has(longCalls, row));
    return builder.build();
  } finally {
    builder.close();
  }
}

export async function statisticsOf(
  context: QueryContext,
  threadIndex: ThreadIndex,
  filter: ResolvedFilter,
  control: Control,
): Promise<CallStatistics> {
  if (selectsAll(filter)) return (await overviewOf(context, threadIndex, control)).statistics;
  const cachedResults = 1;
  const cacheKey = [threadIndex.axis, filter];
  return context.memo.get(["callStatistics", cachedResults], cacheKey, control, (sharedControl) =>
    replaySelection(context, threadIndex, filter, sharedControl),
  );
}
