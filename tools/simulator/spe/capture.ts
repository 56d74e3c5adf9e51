// Turns a simulated SPE session into a capture: the bytes of its perf.data, and the sample rows that a
// correct decoder should find in them.

import { type Capture, captureWithTruth } from "../capture.ts";
import type { Layout } from "../perf/container.ts";
import type { SpeSession } from "./session.ts";
import { type SampleRow, sampleRow } from "./truth.ts";

export type SpeCapture = Capture<SampleRow>;

export function speCapture(session: SpeSession, layout?: Layout): SpeCapture {
  return captureWithTruth(session.file.toBuffer(layout), () => session.recordedSamples.map(sampleRow));
}
