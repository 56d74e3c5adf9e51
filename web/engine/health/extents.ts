// Fills in two fields of a finding (a problem of a capture, with its fix): `extent`, which is how much is
// affected, such as 3 buffers, and `offset`, which is where in the perf.data to look.

import { extent, type Finding } from "../../perf/finding.ts";
import type { Loss, Recording } from "../../perf/recording.ts";

type Located = Pick<Finding, "extent" | "offset">;

/**
 * For a problem in how the trace was set up. It points at the AUXTRACE_INFO record, which has the settings.
 */
export function ofWholeTrace({ traceBytes, traceInfoOffset }: Recording): Located {
  return { extent: extent(traceBytes, "byte"), offset: traceInfoOffset };
}

/** `unit` is what the loss counts, in the singular. The finding points at the first thing that was lost. */
export function ofLoss({ count, offset }: Loss, unit: string): Located {
  return { extent: extent(count, unit), offset };
}
