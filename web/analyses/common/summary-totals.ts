// The cost columns for the totals of a summary, which web/analyses/profile passes without the capabilities of their
// source. The three capabilities that choose those columns follow from the unit and the sampled event.

import type { Counted, Source } from "../../engine/index.ts";
import type { Column } from "./columns.ts";
import { costColumns as costColumnsByCapability } from "./cost-columns.ts";
import type { Totals as TotalsWithCapabilities } from "./totals.ts";

export type Totals = Omit<TotalsWithCapabilities, "has">;

export function costColumns(totals: Totals, exactTitle?: string): Column<Counted>[] {
  const exactCounts = totals.unit === "instructions";
  const periods = !!totals.event;
  const has = { exactCounts, periods, latency: !exactCounts && !periods } as Source["has"];
  return costColumnsByCapability({ ...totals, has }, exactTitle);
}
