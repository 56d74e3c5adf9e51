// Picks the checks that are particular to a capture's kind of trace: CoreSight ("etm") or SPE. They yield
// findings, each of which is a problem and how to fix it. The `Recording` is the index of the perf.data.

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
