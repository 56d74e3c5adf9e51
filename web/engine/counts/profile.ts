// A flat profile: the instructions or samples of each function, without its callees. This file also says how
// such counts are ranked in reports.

import { getOrAdd } from "../../base/collections.ts";
import type { Sums } from "../../core/sums.ts";

/** What was counted for one function, binary, source line or instruction. */
export interface Counted {
  /** The number of instructions or samples. */
  count: number;
  /** The latencies and events of SPE samples, added up. */
  sums?: Sums;
  /** The number of events, such as cycles, that ordinary perf samples stand for. */
  period?: number;
  /**
   * The ordinary samples of the capture's other events. For each event, this has two numbers: the count of
   * samples, and their period. Zeros at the end are left out. `eventCountIn` reads them.
   */
  otherEvents?: number[];
  /** The number of SPE samples of operations that did not retire. They are in neither `count` nor `sums`. */
  speculative?: number;
}

/** Returns what a row is ranked by: execution latency for SPE, period for ordinary samples, else count. */
export function weightOf({ sums, period, count }: Counted): number {
  return sums?.execution ?? period ?? count;
}

export function heaviestFirst(a: Counted, b: Counted): number {
  return weightOf(b) - weightOf(a) || b.count - a.count;
}

/** All rows have the same fields from the start, which lets the JavaScript engine give them one layout. */
function noCounts(): Counted {
  return { count: 0, sums: undefined, speculative: undefined, period: undefined, otherEvents: undefined };
}

/** The counts of each function, by its ID. */
export type Profile = Map<number, Counted>;

/** Returns the function's counts, for the caller to add to. A new function starts at zero. */
export function countsOf(profile: Profile, functionId: number): Counted {
  return getOrAdd(profile, functionId, noCounts);
}
