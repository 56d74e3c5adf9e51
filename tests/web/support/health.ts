// Helpers for the tests of the health report, which lists a capture's problems and accounts for each byte of
// its trace.

import { SAMPLED_PID, speCapture } from "../../../tools/simulator/cases.ts";
import { serverSession } from "../../../tools/simulator/spe/cases.ts";
import { drawSamples } from "../../../tools/simulator/spe/draw.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { FIRST_SAMPLE_NS } from "../../../tools/simulator/spe/session.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { open } from "./engine.ts";

/**
 * A simulated system threadse trace is in CoreSight formatter frames. That of the default system, ETE, is
 * not.
 */
export const FRAMED_SYSTEM = { tracer: "etm4" };
export const healthReport = async (bytes, options) =>
  (await open(bytes, options)).query(QUERIES.healthReport, {}, {});
/** Adds up the bytes of all categories in a health report's account. */
export const accountedBytes = (account) => Object.values(account).reduce((a, b) => a + b);

/** Returns an SPE capture of 50 samples. `options` apply to their buffer, and `settings` to the perf.data. */
export function smallSpeCapture(options, settings, midr = Midr.NEOVERSE_V2, thread = { pid: SAMPLED_PID }) {
  const session = serverSession([midr], settings);
  session.play({ ...thread, time: FIRST_SAMPLE_NS }, drawSamples(50, 1), options);
  return speCapture(session).bytes;
}
