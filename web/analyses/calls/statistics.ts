// Gets the statistics of the calls that a filter selects in instruction trace. Those of the whole trace are part of
// its overview, and any other selection is decoded again.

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
    const longCalls = overview.longCalls.all([]);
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
  return context.memo.get(["callStatistics", 1], [threadIndex.axis, filter], control, (sharedControl) =>
    replaySelection(context, threadIndex, filter, sharedControl),
  );
}
