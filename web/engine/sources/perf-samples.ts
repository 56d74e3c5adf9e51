// Describes ordinary samples (PERF_RECORD_SAMPLE) as a source, which is a kind of data like CoreSight trace
// or SPE. A capture can have samples of several events, and trace besides, but a report counts only one event
// or the trace. This file decides which.
//
// The `Recording` is the index of the perf.data. Its `sampled` lists the events that have ordinary samples,
// and its `auxSegments` are the trace.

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

/** A part of a name will do if it fits only one event: `cycles` names `cycles:u` or `cpu/cycles/`. */
export function eventNamed({ sampled }: Recording, name: string): SampledEvent | undefined {
  const exact = sampled.find((event) => event.name === name);
  if (exact) return exact;
  const similar = sampled.filter((event) =>
    [event.name, ...event.name.split(/[:/]/)].some((part) => part.toLowerCase() === name.toLowerCase()),
  );
  return similar.length === 1 ? similar[0] : undefined;
}

/**
 * Returns the event whose samples are counted, or undefined if the trace is counted. Without a `name`, that
 * is the trace if there is any, and else the first event. An unknown name throws an InputError.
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
