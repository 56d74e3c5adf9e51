// Turns a simulated CoreSight session into a capture: the bytes of its perf.data, and the address ranges that
// a correct decoder should find in them.

import { type Capture, captureWithTruth } from "../capture.ts";
import type { Layout } from "../perf/container.ts";
import type { EtmSession } from "./session.ts";
import type { ThreadSlice } from "./thread-slice.ts";
import { executedRanges, type RangeRow } from "./truth.ts";

export interface EtmCapture extends Capture<RangeRow> {
  /**
   * What each thread executed on each CPU. The functions of truth.ts derive other expected results from it.
   */
  threadSlices: readonly ThreadSlice[];
}

export function etmCapture(session: EtmSession, layout?: Layout): EtmCapture {
  const bytes = session.finish().toBuffer(layout);
  const capture = captureWithTruth(bytes, () => executedRanges(session.threadSlices));
  // A spread would read `truth`, and so compute it.
  return Object.assign(capture, { threadSlices: session.threadSlices });
}
