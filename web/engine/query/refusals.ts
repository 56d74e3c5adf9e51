// Throws the errors that tell users why a capture cannot answer a query (a question about it) or take a
// filter, and what to do instead.
//
// A source is a kind of data: CoreSight trace, SPE samples or ordinary samples (PERF_RECORD_SAMPLE). A
// capability is something that a source's data contains, such as latencies, and `source.has` lists them.
// `filter.sampled` names an event whose ordinary samples are to be counted in place of the trace.

import { InputError } from "../../base/input-error.ts";
import { typicalRecordCommand } from "../../perf/advice/recipes.ts";
import { type Filter, filtersSamples } from "../filter.ts";
import { shownSource } from "../info.ts";
import type { Capability, Source } from "../source.ts";
import { sampledEventOf } from "../sources/event-choice.ts";
import { sourceWith } from "../sources/index.ts";
import { describeSampleSource } from "../sources/perf-samples.ts";
import type { QueryContext } from "./context.ts";

type IndexedCapture = Pick<QueryContext, "info" | "recording">;

/** What a query needs of a capture. */
export interface Requirement {
  /** A query that needs no capability works on any capture, even if nothing in it can be decoded. */
  needs?: Capability;
  /** The plural noun that begins the error, such as "Executed ranges" in "Executed ranges need…". */
  subject?: string;
}

/** The subject of a refusal, for a query that names none. */
const USUAL_SUBJECTS: Partial<Record<Capability, string>> = {
  exactCounts: "Calls, steps and coverage",
  latency: "Reports on data and operations",
  dataAddresses: "Reports on data and operations",
};

function requireTraceSource({ info }: IndexedCapture): Source {
  if (info.traceSource) return info.traceSource;
  const cause = info.findings.find(({ id }) => id === "no-trace" || id === "unsupported-trace");
  throw cause
    ? new InputError(cause.message, cause.fix)
    : new InputError(
        `${info.name} has no trace that Sightline decodes.`,
        "See what it holds with `sightline info`.",
      );
}

/** Returns the source that is counted with this filter. It throws an InputError if there is no such data. */
export function requireSource(capture: IndexedCapture, filter: Filter): Source {
  const event = sampledEventOf(capture.recording, filter.sampled);
  return event ? describeSampleSource(event) : requireTraceSource(capture);
}

export function refuseUnlessCapable(
  capture: IndexedCapture,
  { needs, subject }: Requirement,
  filter: Filter,
): void {
  if (!needs) return;
  const source = requireSource(capture, filter);
  if (source.has[needs]) return;
  if (filter.sampled !== undefined && shownSource(capture.info)?.has[needs]) {
    throw new InputError(`The samples of ${filter.sampled} cannot show that.`, "Leave the event out.");
  }
  const better = sourceWith(needs);
  const recordAgain = better.recordingGoal
    ? `, or record with \`${typicalRecordCommand(better.recordingGoal)}\``
    : "";
  throw new InputError(
    `${subject ?? USUAL_SUBJECTS[needs] ?? "These results"} need ${better.name}, and this capture holds ${source.description}.`,
    `List its ${source.listCommand} instead${recordAgain}.`,
  );
}

const COMMON_FILTERS = "time, CPU, thread, exception level, function and binary";

export function refuseUnusableFilter({ info, recording }: IndexedCapture, filter: Filter): void {
  const event = sampledEventOf(recording, filter.sampled);
  if (event) {
    // Any sample has the address of its instruction, and one with a data address can be filtered like a load.
    const lacking = event.hasDataAddresses ? { events: filter.events } : { ...filter, code: undefined };
    if (!filtersSamples(lacking) && !filter.instructions) return;
    throw new InputError(
      "That filter needs SPE or trace, and these are ordinary samples.",
      `They can be filtered by ${COMMON_FILTERS}.`,
    );
  }
  const source = info.traceSource;
  if (!source) return;
  // Only instruction trace, the source with exact counts, is refused: without times, it is filtered by counts
  // of instructions. For samples without times, the order of their buffers stands in for time.
  if (filter.times?.length && !recording.timed && source.has.exactCounts) {
    throw new InputError(
      "This capture has no times to filter by.",
      "Leave the filter out, or record with `-T`.",
    );
  }
  if (filtersSamples(filter) && !source.has.latency) {
    throw new InputError(
      `That filter needs ${sourceWith("latency").description}, and this capture holds ${source.description}.`,
      `Trace can be filtered by ${COMMON_FILTERS}.`,
    );
  }
}
