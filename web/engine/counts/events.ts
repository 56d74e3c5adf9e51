// Adds up the ordinary samples of several perf events side by side. One event is the counted one, by which
// rows are ranked. The others are summed beside it, so that a report can show them and their ratios, such as
// instructions per cycle. A sample's period is the number of events that it stands for.

import type { SampledEvent } from "../../perf/sampled-events.ts";
import type { Counted } from "./profile.ts";

export interface EventCount {
  samples: number;
  period: number;
}

/** An event with its sums over all that passes the filter. */
export interface EventTotal
  extends EventCount, Pick<SampledEvent, "name" | "standard" | "excludedModes" | "sampledBy"> {
  /** How many of the file's attributes it joins, such as one for each type of core. */
  attributeCount: number;
}

/** These are absent unless ordinary samples were counted. */
export interface EventTotals {
  /** The name of the counted event, and the periods of its samples, added up. */
  event?: string;
  period?: number;
  /** The counted event, followed by those beside it. `eventCountIn` takes an index into this list. */
  byEvent?: EventTotal[];
}

/**
 * `event` is 0 for the counted event, and counts on through those beside it. `otherEvents` has two numbers
 * for each of those, as in [samples of 1, period of 1, samples of 2, period of 2]. Zeros at its end can be
 * left out.
 */
export function eventCountIn({ count, period = 0, otherEvents }: Counted, event: number): EventCount {
  if (event === 0) return { samples: count, period };
  return { samples: otherEvents?.[2 * event - 2] ?? 0, period: otherEvents?.[2 * event - 1] ?? 0 };
}

export function addEventCount(row: Counted, event: number, { samples, period }: EventCount): void {
  row.period ??= 0;
  if (event === 0) {
    row.count += samples;
    row.period += period;
    return;
  }
  const counts = (row.otherEvents ??= []);
  while (counts.length < 2 * event) counts.push(0);
  counts[2 * event - 2] += samples;
  counts[2 * event - 1] += period;
}

/** Adds the period of `from`, and its counts of the other events, to `into`. It leaves `count` alone. */
export function addPeriods(into: Counted, from: Counted): void {
  if (from.period === undefined) return;
  into.period = (into.period ?? 0) + from.period;
  const otherEventCount = (from.otherEvents?.length ?? 0) / 2;
  for (let event = 1; event <= otherEventCount; event++)
    addEventCount(into, event, eventCountIn(from, event));
}

/** Returns the totals of rows that were counted from a source with these events. */
export function eventTotals(
  { event, otherEvents = [] }: { event?: SampledEvent; otherEvents?: SampledEvent[] },
  rows: Iterable<Counted>,
): EventTotals {
  if (!event) return {};
  const all: Counted = { count: 0, period: 0 };
  for (const row of rows) {
    all.count += row.count;
    addPeriods(all, row);
  }
  const byEvent = [event, ...otherEvents].map((each, index) => ({
    name: each.name,
    standard: each.standard,
    excludedModes: each.excludedModes,
    sampledBy: each.sampledBy,
    attributeCount: each.parts.length,
    ...eventCountIn(all, index),
  }));
  return { event: event.name, period: all.period, byEvent };
}
