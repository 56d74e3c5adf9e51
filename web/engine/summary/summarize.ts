// Makes a summary, the counts by function, thread and CPU. It counts the trace (CoreSight or SPE), unless the
// capture has none or the filter names an event. It then counts that event's, or the first event's, ordinary
// samples.

import type { ResolvedFilter } from "../filter.ts";
import { sampledEventOf } from "../sources/perf-samples.ts";
import type { SummaryContext } from "./context.ts";
import { summarizePerfSamples } from "./of-perf-samples.ts";
import { summarizeTrace } from "./of-trace.ts";
import type { Summary, SummaryOptions } from "./summary.ts";

export function summarize(
  context: SummaryContext,
  filter: ResolvedFilter,
  options: SummaryOptions,
): Promise<Summary> {
  const event = sampledEventOf(context.recording, filter.sampled);
  return event
    ? summarizePerfSamples(context, event, filter, options)
    : summarizeTrace(context, filter, options);
}
