// The interface through which a source (CoreSight or SPE) adds the findings that only it can have.
// A finding is a problem of a capture, with its fix. docs/findings.md lists them all.
//
// The recording is our index of the perf.data. `TraceHealth` is the sum of what decoding has met.

import type { Finding } from "../../perf/finding.ts";
import type { Recording } from "../../perf/recording.ts";
import type { TraceHealth } from "../decode/health-log.ts";

/** A method returns undefined where it finds nothing. */
export interface SourceFindings {
  /**
   * Says what PERF_AUX_FLAG_COLLISION means, which differs between the drivers. It is called if any record
   * has it.
   */
  collisions(recording: Recording): Finding;
  /** `knowsModel` says whether the data sources of the CPU model with this MIDR are known. */
  cpuModel?(recording: Recording, knowsModel: (midr: number) => boolean): Finding | undefined;
  /** Says why threads are unknown. It is called once all of the trace has been decoded. */
  threads(recording: Recording, health: TraceHealth): Finding | undefined;
  /** Says why times are missing or cannot be used. It is called once anything has been decoded. */
  times(recording: Recording, health: TraceHealth): Finding | undefined;
}
