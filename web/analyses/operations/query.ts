import { sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { EVENT_NAMES, type EventName, EVENTS, hasTrait, type Trait, TRAITS } from "../../core/enums.ts";
import {
  aggregate,
  type AggregateRows,
  type QueryContext,
  type ResolvedFilter,
  type SampleTotals,
} from "../../engine/index.ts";
import type { Totals } from "../common/sites.ts";

export interface KindRow<Name> extends SampleTotals {
  name: Name;
}

export interface EventRow extends KindRow<EventName> {
  /** The operations that can have the event, and how many of those were sampled. */
  among: string;
  possible: number;
}

/** A sample counts in every row that describes it: an SVE load is under `load` and under `sve`. */
export interface Operations extends Totals {
  operations: KindRow<Trait>[];
  events: EventRow[];
}

function candidatesFor(event: EventName): [among: string, traits: Trait[]] {
  if (event === "not-taken" || event === "mispredict") return ["branches", ["branch"]];
  if (event.endsWith("predicate")) return ["SVE and SME", ["sve", "sme"]];
  const isOfAccess =
    /^(l1|l2|llc|tlb)-/.test(event) ||
    ["remote", "misaligned", "modified", "recently-fetched", "snooped"].includes(event);
  return isOfAccess ? ["loads and stores", ["load", "store"]] : ["all", ["other", "load", "store", "branch"]];
}

export async function operations(
  context: QueryContext,
  filter: ResolvedFilter,
  _: object,
  control: Control,
): Promise<Operations> {
  const { kinds, count, latency, execution } = await aggregate(
    context,
    filter,
    { names: ["kinds"] },
    control,
  );
  function row<Name>(name: Name, holds: (kind: AggregateRows["kinds"]) => boolean): KindRow<Name> {
    const own = kinds.filter(holds);
    return {
      name,
      count: sum(own.map((kind) => kind.count)),
      latency: sum(own.map((kind) => kind.latency)),
      execution: sum(own.map((kind) => kind.execution)),
    };
  }
  const events = EVENT_NAMES.map((name) => {
    const has = ({ events }: AggregateRows["kinds"]): boolean =>
      ((events >> BigInt(EVENTS[name])) & 1n) === 1n;
    const [among, traits] = candidatesFor(name);
    return {
      ...row(name, has),
      among,
      possible: row(name, (kind) => has(kind) || traits.some((trait) => hasTrait(kind.traits, trait))).count,
    };
  });
  return {
    unit: "samples",
    count,
    latency,
    execution,
    operations: TRAITS.map((name) => row(name, ({ traits }) => hasTrait(traits, name))).filter(
      (each) => each.count,
    ),
    events: events.filter((each) => each.count),
  };
}
