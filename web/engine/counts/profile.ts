// A flat profile: the instructions or samples of each function, and how such counts are ranked.

import { getOrAdd } from "../../base/collections.ts";
import type { Sums } from "../../core/sums.ts";

/** What was counted for one function, binary, source line or instruction. */
export interface Counted {
  /** The number of instructions or samples. */
  count: number;
  /** The latencies and events of SPE samples, added up. */
  sums?: Sums;
  /** The periods of ordinary samples, added up. */
  period?: number;
  /** The number of SPE samples of operations that did not retire. They are in neither `count` nor `sums`. */
  speculative?: number;
}

/**
 * Rows are ranked by the execution latency of SPE samples, by the period of ordinary ones, and else by count.
 */
export function weightOf({ sums, period, count }: Counted): number {
  return sums?.execution ?? period ?? count;
}

export function heaviestFirst(a: Counted, b: Counted): number {
  return weightOf(b) - weightOf(a) || b.count - a.count;
}

/** All rows have the same fields from the start, which lets the JavaScript engine give them one layout. */
function noCounts(): Counted {
  return { count: 0, sums: undefined, speculative: undefined };
}

export class Profile {
  readonly byFunctionId = new Map<number, Counted>();

  /** Returns the function's counts, for the caller to add to. */
  countsOf(functionId: number): Counted {
    return getOrAdd(this.byFunctionId, functionId, noCounts);
  }
}
