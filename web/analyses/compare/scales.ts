/** Whether two captures can be compared, and what one count of each stands for. */
import { formatCount, formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { requireSource, sampledEventOf, type Selected, type Source } from "../../engine/index.ts";
import type { Comparison } from "./change.ts";

export interface Scales extends Pick<Comparison, "unit" | "notes"> {
  source: Source;
  factors: [before: number, after: number];
}

interface Sampler {
  name: string;
  source: Source;
  /** In words. */
  holds: string;
  period?: number;
  frequency?: number;
  hasPeriods?: boolean;
  filters: string;
}

function samplerOf({ capture, filter }: Selected): Sampler {
  const { name, interval } = capture.info;
  let source: Source;
  try {
    source = requireSource(capture, filter);
  } catch (error) {
    const isAboutEvent = filter.sampled !== undefined;
    throw error instanceof InputError && !isAboutEvent ? error.about(name) : error;
  }
  const event = sampledEventOf(capture.recording, filter.sampled);
  if (event) return { ...event, name, source, holds: `samples of ${event.name}`, filters: "" };
  const filters = formatList(capture.recording.sampling.filters, 8);
  return { name, source, holds: source.holds, period: interval, filters };
}

function refuse(reason: string, fix = "Record both with the same `-e` and `-c` options."): never {
  throw new InputError(`These captures cannot be compared: ${reason}.`, fix);
}

const rateOf = ({ period, frequency }: Sampler): string =>
  period
    ? `was sampled once in ${formatCount(period)}`
    : frequency
      ? `was sampled ${formatCount(frequency)} times a second`
      : "does not say its sampling interval";

export function scalesOf(before: Selected, after: Selected): Scales {
  const [a, b] = [before, after].map(samplerOf);
  const { source } = a;
  if (a.holds !== b.holds) refuse(`${a.name} holds ${a.holds}, and ${b.name} holds ${b.holds}`);
  if (source.has.exactCounts) return { source, unit: "instructions", factors: [1, 1], notes: [] };
  if (a.filters !== b.filters)
    refuse(
      `${a.name} has samples of ${a.filters || "all operations"}, and ${b.name} of ${b.filters || "all operations"}`,
    );

  const rates = `${a.name} ${rateOf(a)}, and ${b.name} ${rateOf(b)}`;
  // Ordinary samples are weighed by their periods already.
  if (a.hasPeriods && b.hasPeriods) return { source, unit: "events", factors: [1, 1], notes: [] };
  if (a.hasPeriods || b.hasPeriods)
    refuse(`only ${(a.hasPeriods ? a : b).name} says how many events its samples stand for`);
  if (a.period && b.period) {
    const notes = a.period === b.period ? [] : [`${rates}. Each is scaled by its own interval.`];
    return { source, unit: "operations", factors: [a.period, b.period], notes };
  }
  if (a.frequency && b.frequency) {
    const notes = a.frequency === b.frequency ? [] : [`${rates}. The first is scaled to the second's rate.`];
    return { source, unit: "samples", factors: [b.frequency / a.frequency, 1], notes };
  }
  if (rateOf(a) !== rateOf(b)) refuse(rates);
  const notes =
    before.capture === after.capture
      ? []
      : ["Neither capture says its sampling interval. They are taken to be equal."];
  return { source, unit: "samples", factors: [1, 1], notes };
}
