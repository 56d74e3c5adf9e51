// The one place that tells users why a capture cannot answer a query or take a filter, and what to do instead.

import { InputError } from "../../base/input-error.ts";
import { usualCommand } from "../../perf/advice/recipes.ts";
import { type Filter, filtersSamples } from "../filter.ts";
import type { Capability } from "../source.ts";
import { sourceWith, traceSourceOf } from "../sources/index.ts";
import { sampledEventOf } from "../sources/perf-samples.ts";
import type { QueryContext } from "./context.ts";

type IndexedCapture = Pick<QueryContext, "info" | "recording">;

/** What a query needs of a capture. */
export interface Requirement {
  /** A query without this works on any capture, even on one of which nothing can be decoded. */
  needs?: Capability;
  /** Begins the refusal, in the plural: "Executed ranges need instruction trace". */
  subject?: string;
}

/** The subject of a refusal, for a query that names none. */
const USUAL_SUBJECTS: Partial<Record<Capability, string>> = {
  exactCounts: "Calls, steps and coverage",
  latency: "Reports on data and operations",
  dataAddresses: "Reports on data and operations",
};

/** Throws the reason if the capture has no trace of a kind that Sightline decodes. */
function refuseUnlessTraced({ info, recording }: IndexedCapture): void {
  if (traceSourceOf(recording)) return;
  const cause = info.findings.find(({ id }) => id === "no-trace" || id === "unsupported-trace");
  if (cause) throw new InputError(cause.message, cause.fix);
}

/** Throws the reason if the filter means neither ordinary samples nor trace that Sightline decodes. */
export function refuseUnlessDecodable(capture: IndexedCapture, filter: Filter): void {
  if (!sampledEventOf(capture.recording, filter.sampled)) refuseUnlessTraced(capture);
}

export function refuseUnlessCapable(
  capture: IndexedCapture,
  { needs, subject }: Requirement,
  filter: Filter,
): void {
  if (!needs) return;
  refuseUnlessTraced(capture);
  const source = traceSourceOf(capture.recording);
  if (!source || filter.sampled !== undefined) {
    throw new InputError(
      `That needs the trace, and ${filter.sampled ?? capture.info.name} has ordinary samples.`,
      "They can be counted by function, binary, thread and CPU. For more, leave the event out.",
    );
  }
  if (source.has[needs]) return;
  const better = sourceWith(needs);
  const recordAgain = better.recordingGoal
    ? `, or record with \`${usualCommand(better.recordingGoal)}\``
    : "";
  throw new InputError(
    `${subject ?? USUAL_SUBJECTS[needs] ?? "These results"} need ${better.name}, and this capture holds ${source.holds}.`,
    `List its ${source.listCommand} instead${recordAgain}.`,
  );
}

const COMMON_FILTERS = "time, CPU, thread, exception level, function and binary";

export function refuseUnusableFilter({ recording }: IndexedCapture, filter: Filter): void {
  if (sampledEventOf(recording, filter.sampled) && (filtersSamples(filter) || filter.instructions)) {
    throw new InputError(
      "That filter needs SPE or trace, and these are ordinary samples.",
      `They can be filtered by ${COMMON_FILTERS}.`,
    );
  }
  const source = traceSourceOf(recording);
  if (!source) return;
  // Samples without times have the order of their buffers in place of one. Trace has the axis of instructions.
  if (filter.times?.length && !recording.timed && source.has.exactCounts) {
    throw new InputError(
      "This capture has no times to filter by.",
      "Leave the filter out, or record with `-T`.",
    );
  }
  if (filtersSamples(filter) && !source.has.latency) {
    throw new InputError(
      `That filter needs ${sourceWith("latency").holds}, and this capture holds ${source.holds}.`,
      `Trace can be filtered by ${COMMON_FILTERS}.`,
    );
  }
}
