// The interface through which CoreSight and SPE each add the findings (problems of a capture, with their
// fixes) that only they can have. docs/findings.md lists all findings. The `Recording` is the index of the
// perf.data, and `TraceHealth` is the sum of what decoding has met.

import type { Finding } from "../../perf/finding.ts";
import type { Recording } from "../../perf/recording.ts";
import type { TraceHealth } from "../decode/health-log.ts";

/** A method returns undefined where it finds nothing. */
export interface SourceFindings {
  /**
   * Explains PERF_AUX_FLAG_COLLISION, whose meaning depends on the driver. It is called if a record has it.
   */
  collisions(recording: Recording): Finding;
  /**
   * `knowsModel` says whether the decoder knows SPE's data source values for the CPU model with this MIDR.
   */
  cpuModel?(recording: Recording, knowsModel: (midr: number) => boolean): Finding | undefined;
  /** Says why threads are unknown. It is called once all of the trace has been decoded. */
  threads(recording: Recording, health: TraceHealth): Finding | undefined;
  /** Says why times are missing or cannot be used. It is called once anything has been decoded. */
  times(recording: Recording, health: TraceHealth): Finding | undefined;
}
