// Picks the findings that are particular to the kind of trace that a capture has.
//
// A finding is a problem of a capture, with its fix, as the user is shown it. The recording is our index of
// the perf.data.

import type { Recording } from "../../perf/recording.ts";
import { CORESIGHT_FINDINGS } from "./of-coresight.ts";
import { SPE_FINDINGS } from "./of-spe.ts";
import type { SourceFindings } from "./source-findings.ts";

const BY_TRACE_KIND: Record<string, SourceFindings | undefined> = {
  etm: CORESIGHT_FINDINGS,
  spe: SPE_FINDINGS,
};

export function sourceFindingsFor({ trace }: Recording): SourceFindings | undefined {
  return trace && BY_TRACE_KIND[trace.kind];
}
