// The totals that the result of a query carries besides its rows. Reports compute each row's share from them,
// and choose their columns by the capabilities of the source (instruction trace, SPE or ordinary samples)
// that was counted.

import type { QueryContext, SampleTotals, Source } from "../../engine/index.ts";

export interface Totals extends SampleTotals, Pick<Source, "unit" | "has"> {
  /** The event whose ordinary samples were counted. */
  event?: string;
  /** The periods of ordinary samples, added up. */
  period?: number;
}

/** Returns the totals of a pass over the trace, with the unit and the capabilities of its source. */
export function totalsOfPass({ scanner }: QueryContext, { count, latency, execution }: SampleTotals): Totals {
  const { unit, has } = scanner.source;
  return { unit, has, count, latency, execution };
}
