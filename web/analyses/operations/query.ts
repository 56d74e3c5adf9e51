// Counts SPE samples by the traits of their operation (such as load, branch or SVE) and by the events that
// the operation caused (such as a TLB walk or a mispredict), for `report --by operation` and `report --by
// event`. Each row also has two sums of cycles over its samples: `latency` counts from dispatch to completion
// (what SPE calls total latency), and `execution` from issue to completion.

import { sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { EVENT_NAMES, type EventName, EVENTS, hasTrait, type Trait, TRAITS } from "../../core/enums.ts";
import type { AggregateRows } from "../../core/module.ts";
import { aggregate, type QueryContext, type ResolvedFilter, type SampleTotals } from "../../engine/index.ts";
import { type Totals, totalsOfPass } from "../common/totals.ts";

/** The count and the latencies of the samples that have one trait or one event. */
export interface NamedTotals<Name> extends SampleTotals {
  name: Name;
}

export interface EventRow extends NamedTotals<EventName> {
  /** The operations that can have the event, in words, such as "branches". */
  among: string;
  /** The number of samples of those operations. */
  possible: number;
}

/** A sample counts in every row that describes it: an SVE load is under both "load" and "sve". */
export interface Operations extends Totals {
  operations: NamedTotals<Trait>[];
  events: EventRow[];
}

/**
 * A row of the C++ decoder's table "kinds": the samples that have exactly the same traits and events. Both
 * `traits` and `events` are bit masks, and `EVENTS` gives the bit number of each event.
 */
type SampleGroup = AggregateRows["kinds"];

const CACHE_OR_TLB_EVENT = /^(l1|l2|llc|tlb)-/;
/** The remaining events that only a load or a store can have. */
const OTHER_ACCESS_EVENTS = ["remote", "misaligned", "modified", "recently-fetched", "snooped"];

/**
 * Returns the operations that can have an event, in words and as traits. Reports give the event's count as a
 * percentage of the samples of those operations.
 */
function operationsThatCanHave(event: EventName): { among: string; traits: Trait[] } {
  if (event === "not-taken" || event === "mispredict") return { among: "branches", traits: ["branch"] };
  if (event.endsWith("predicate")) return { among: "SVE and SME", traits: ["sve", "sme"] };
  if (CACHE_OR_TLB_EVENT.test(event) || OTHER_ACCESS_EVENTS.includes(event)) {
    return { among: "loads and stores", traits: ["load", "store"] };
  }
  // Every operation has one of these four traits.
  return { among: "all", traits: ["other", "load", "store", "branch"] };
}

function addUp(groups: SampleGroup[]): SampleTotals {
  return {
    count: sum(groups.map(({ count }) => count)),
    latency: sum(groups.map(({ latency }) => latency)),
    execution: sum(groups.map(({ execution }) => execution)),
  };
}

function traitRow(name: Trait, groups: SampleGroup[]): NamedTotals<Trait> {
  return { name, ...addUp(groups.filter(({ traits }) => hasTrait(traits, name))) };
}

function eventRow(name: EventName, groups: SampleGroup[]): EventRow {
  const { among, traits } = operationsThatCanHave(name);
  const eventMask = 1n << BigInt(EVENTS[name]);
  const hasEvent = (group: SampleGroup): boolean => (group.events & eventMask) !== 0n;
  // A core can report the event for other operations than expected. Those count too, so that the event's
  // percentage cannot exceed 100.
  const canHaveEvent = (group: SampleGroup): boolean =>
    hasEvent(group) || traits.some((trait) => hasTrait(group.traits, trait));
  return {
    name,
    ...addUp(groups.filter(hasEvent)),
    among,
    possible: addUp(groups.filter(canHaveEvent)).count,
  };
}

export async function operations(
  context: QueryContext,
  filter: ResolvedFilter,
  _options: object,
  control: Control,
): Promise<Operations> {
  const pass = await aggregate(context, filter, { names: ["kinds"] }, control);
  return {
    ...totalsOfPass(context, pass),
    operations: TRAITS.map((name) => traitRow(name, pass.kinds)).filter(({ count }) => count),
    events: EVENT_NAMES.map((name) => eventRow(name, pass.kinds)).filter(({ count }) => count),
  };
}
