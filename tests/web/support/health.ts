/** What the tests of findings and of the account of bytes share. */
import { SAMPLED_PID, speCapture } from "../../../tools/simulator/cases.ts";
import { serverSession } from "../../../tools/simulator/spe/cases.ts";
import { drawSamples } from "../../../tools/simulator/spe/draw.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { FIRST_SAMPLE_NS } from "../../../tools/simulator/spe/session.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { open } from "./engine.ts";

export const FRAMED = { tracer: "etm4" };
export const healthReport = async (bytes, options) =>
  (await open(bytes, options)).query(QUERIES.healthReport, {}, {});
export const total = (account) => Object.values(account).reduce((a, b) => a + b);

export function sampled(options, settings, midr = Midr.NEOVERSE_V2, who = { pid: SAMPLED_PID }) {
  const session = serverSession([midr], settings);
  session.play({ ...who, time: FIRST_SAMPLE_NS }, drawSamples(50, 1), options);
  return speCapture(session).bytes;
}
