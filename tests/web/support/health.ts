/** What the tests of findings and of the account of bytes share. */
import { SAMPLED_PID, speCapture } from "../../simulate/cases.ts";
import { serverSession } from "../../simulate/spe/cases.ts";
import { drawSamples } from "../../simulate/spe/draw.ts";
import { Midr } from "../../simulate/spe/models.ts";
import { FIRST_SAMPLE_NS } from "../../simulate/spe/session.ts";
import { open } from "./engine.ts";

export const FRAMED = { tracer: "etm4" };
export const checkup = async (bytes, options) => (await open(bytes, options)).query("checkup", {}, {});
export const total = (account) => Object.values(account).reduce((a, b) => a + b);

export function sampled(options, settings, midr = Midr.NEOVERSE_V2, who = { pid: SAMPLED_PID }) {
  const session = serverSession([midr], settings);
  session.play({ ...who, time: FIRST_SAMPLE_NS }, drawSamples(50, 1), options);
  return speCapture(session).bytes;
}
