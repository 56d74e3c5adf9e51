// Gets the statistics (the totals of each function and of each pair of caller and callee) of the calls that a
// filter selects in instruction trace. The tables of function times and the insights about calls use them.
//
// A segment, here, is a replay segment: a run of one thread on one CPU, which a worker can replay, that is,
// decode again with the right call stack and clock. The overview is the cached result of one replay of the
// whole trace, and has the statistics for a filter that selects everything. Any other filter needs a replay
// of its own. A long call reaches across several segments, so no worker sees it whole. Long calls therefore
// always come from the overview.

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
  const scan = { segments, filter, options: {}, aggregates: STATISTICS_AGGREGATES };
  const selectedLongCalls = new SelectedLongCalls();
  const builder = new CallStatisticsBuilder(context, threadIndex);
  try {
    for await (const replayed of replay(context, threadIndex, scan, control)) {
      selectedLongCalls.add(replayed);
      builder.addPiece(replayed);
    }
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
  // The cache keeps 1 result, for the latest axis (the unit of the lengths) and filter.
  return context.memo.get(["callStatistics", 1], [threadIndex.axis, filter], control, (sharedControl) =>
    replaySelection(context, threadIndex, filter, sharedControl),
  );
}
