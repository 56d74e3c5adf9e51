// The tests' entry point to the simulator. It builds a named case (a simulated perf.data with its expected
// results), and exports what a test needs to compare a decoder's output with those results.

import type { Case } from "./capture.ts";
import type { EtmCapture } from "./etm/capture.ts";
import { ETM_CASES } from "./etm/cases.ts";
import type { SpeCapture } from "./spe/capture.ts";
import { SPE_CASES } from "./spe/cases.ts";

export { etmCapture } from "./etm/capture.ts";
export { ETM_CASES, ORDERS_PID, SHOPD_PID } from "./etm/cases.ts";
export { outermostCalls, foldedStacks, functionCounts, totalInstructions, joinRanges } from "./etm/truth.ts";
export { PROGRAMS, SYMFS } from "./paths.ts";
export { loadProgram } from "./program.ts";
export { loadRun } from "./runs.ts";
export { speCapture } from "./spe/capture.ts";
export { SAMPLED_PID, SPE_CASES } from "./spe/cases.ts";
export { sharedLines } from "./spe/sharing.ts";
export { SAMPLE_COLUMNS } from "./spe/truth.ts";

function buildCase<Built>(cases: Case<Built>[], name: string): Built {
  const found = cases.find((candidate) => candidate.name === name);
  if (!found) throw new Error(`no case ${name}`);
  return found.build();
}

export const buildEtmCase = (name: string): EtmCapture => buildCase(ETM_CASES, name);
export const buildSpeCase = (name: string): SpeCapture => buildCase(SPE_CASES, name);
