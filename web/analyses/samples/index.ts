// The analysis that lists SPE samples one by one: as a stream for the command line and the library, and as a
// list that the page can scroll through.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "latency" is the latencies of SPE samples. `subject` names the result in
// the message that refuses any other capture.

import type { Control } from "../../base/control.ts";
import type { Samples } from "../../core/module.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { Analysis } from "../common/analysis.ts";
import { type Sample, streamSampleColumns, streamSamples } from "./query.ts";
import { recordedSamples, type SampleList, type SampleOrder, sortedSamples } from "./sample-list.ts";

const NEEDS_SAMPLES = { needs: "latency", subject: "Samples" } as const;

/** Streams every record that passes the filter, whether its operation retired or not. */
function sampleBatches(
  context: QueryContext,
  filter: ResolvedFilter,
  _options: object,
  control: Control,
): AsyncGenerator<Sample[]> {
  return streamSamples(context, { filter, listsSpeculative: true }, control);
}

/** Streams the same records as columns, with IDs in place of names. */
async function* sampleColumnBatches(
  context: QueryContext,
  filter: ResolvedFilter,
  _options: object,
  control: Control,
): AsyncGenerator<Samples> {
  for await (const [, samples] of streamSampleColumns(context, { filter, listsSpeculative: true }, control)) {
    yield samples;
  }
}

/** Gives a list that can be read at any position. Without an order, the samples are as they were recorded. */
function sampleList(
  context: QueryContext,
  filter: ResolvedFilter,
  { order }: { order?: SampleOrder },
  control: Control,
): Promise<SampleList> {
  return order ? sortedSamples(context, filter, order, control) : recordedSamples(context, filter, control);
}

const queries = {
  samples: { ...NEEDS_SAMPLES, run: sampleBatches },
  sampleColumns: { ...NEEDS_SAMPLES, run: sampleColumnBatches },
  sampleList: { ...NEEDS_SAMPLES, run: sampleList },
} satisfies Analysis["queries"];

export const SAMPLES = { queries } satisfies Analysis;
