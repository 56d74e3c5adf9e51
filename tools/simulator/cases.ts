/** The simulated cases, and what tests need to compare a decoder with them. */
import type { Case } from "./capture.ts";
import { ETM_CASES } from "./etm/cases.ts";
import { SPE_CASES } from "./spe/cases.ts";

export { type Case, type EtmCapture, etmCapture, type SpeCapture, speCapture } from "./capture.ts";
export { ETM_CASES, EXEC_PID, ORDERS_PID, SHOPD_PID } from "./etm/cases.ts";
export {
  type Call,
  callsOf,
  foldedStacks,
  functionCounts,
  instructionsOf,
  joinRanges,
  type RangeRow,
} from "./etm/truth.ts";
export { LISTINGS, PROGRAMS, SYMFS } from "./paths.ts";
export { loadProgram } from "./program.ts";
export { loadRun } from "./runs.ts";
export { COUNTERS_PID, SAMPLED_PID, SPE_CASES } from "./spe/cases.ts";
export { sharedLines } from "./spe/sharing.ts";
export { SAMPLE_COLUMNS, type SampleRow } from "./spe/truth.ts";

function build<Built>(cases: Case<Built>[], name: string): Built {
  const found = cases.find((each) => each.name === name);
  if (!found) throw new Error(`no case ${name}`);
  return found.build();
}

export const buildEtmCase = (name: string) => build(ETM_CASES, name);
export const buildSpeCase = (name: string) => build(SPE_CASES, name);
