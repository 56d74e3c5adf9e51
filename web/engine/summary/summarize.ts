// Makes the summary of whichever data a filter means: the ordinary samples of one event, or else the trace.
//
// A summary has the counts by function, thread and CPU.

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
