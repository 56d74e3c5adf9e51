// Ordinary samples (PERF_RECORD_SAMPLE), such as `perf record -g` writes, as a source.
// A capture can have samples of several events, and trace besides. A query counts one event or the trace.
//
// A source is a kind of data: CoreSight trace, SPE samples or ordinary samples. The recording is our index of
// the perf.data. Its `sampled` lists the events that have ordinary samples, and its `auxSegments` are the
// trace.

import { formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { SampledEvent } from "../../perf/event-names.ts";
import type { Recording } from "../../perf/recording.ts";
import { NO_CAPABILITIES, type Source } from "../source.ts";

const MAX_LISTED_EVENTS = 12;

export const PERF_SAMPLES: Source = {
  has: { ...NO_CAPABILITIES, stacks: true, periods: true },
  unit: "samples",
  name: "ordinary samples",
  description: "ordinary samples",
};

/**
 * A part of an event's name will do if it fits only one event: `cycles` names `cycles:u` or `cpu/cycles/`.
 */
export function eventNamed({ sampled }: Recording, name: string): SampledEvent | undefined {
  const exact = sampled.find((event) => event.name === name);
  if (exact) return exact;
  const similar = sampled.filter((event) =>
    [event.name, ...event.name.split(/[:/]/)].some((part) => part.toLowerCase() === name.toLowerCase()),
  );
  return similar.length === 1 ? similar[0] : undefined;
}

/**
 * Returns the event whose samples a query counts, or undefined if it counts the trace. When no event is
 * named, a query counts the trace if there is any, and else the first event.
 */
export function sampledEventOf(recording: Recording, name: string | undefined): SampledEvent | undefined {
  if (name === undefined) return recording.auxSegments.length > 0 ? undefined : recording.sampled.at(0);
  const event = eventNamed(recording, name);
  if (event) return event;
  const names = recording.sampled.map((each) => each.name);
  throw new InputError(
    `This capture has no samples of one event named ${name}.`,
    names.length > 0 ? `It has ${formatList(names, MAX_LISTED_EVENTS)}.` : "Leave the event out.",
  );
}
