// Says how much of a capture a finding concerns, and at which offset in the file to look.
//
// A finding is a problem of a capture, with its fix, as the user is shown it. Its extent is an amount with a
// unit, such as 3 buffers.

import { extent, type Finding } from "../../perf/finding.ts";
import type { Loss, Recording } from "../../perf/recording.ts";

type Located = Pick<Finding, "extent" | "offset">;

/**
 * This is for a finding about how the trace was set up. It points at the AUXTRACE_INFO record, which holds
 * those settings.
 */
export function ofWholeTrace({ traceBytes, traceInfoOffset }: Recording): Located {
  return { extent: extent(traceBytes, "byte"), offset: traceInfoOffset };
}

/** `unit` is what the loss counts, in the singular. The finding points at the first thing that was lost. */
export function ofLoss({ count, offset }: Loss, unit: string): Located {
  return { extent: extent(count, unit), offset };
}
