// The totals that the result of a query carries besides its rows. Reports compute each row's share from the
// totals. They choose their columns by `unit` ("instructions" or "samples") and by `has`, which says what the
// counted data contains, such as latencies for SPE. `SampleTotals` has the count and, for SPE, the sums of
// the total and the execution latency in cycles.

import type { EventTotals, QueryContext, SampleTotals, Source } from "../../engine/index.ts";

export interface Totals extends SampleTotals, EventTotals, Pick<Source, "unit" | "has"> {}

/** Returns the totals of a pass over the trace, with the `unit` and the `has` of that kind of trace. */
export function totalsOfPass({ scanner }: QueryContext, { count, latency, execution }: SampleTotals): Totals {
  const { unit, has } = scanner.source;
  return { unit, has, count, latency, execution };
}
