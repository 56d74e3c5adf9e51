// Decodes each of the simulator's captures that `npm test` leaves out, and compares the result with what the
// simulator wrote.

import { ETM_CASES, SPE_CASES } from "../../tools/simulator/cases.ts";
import { describeSamples, describeTraces, QUICK_CASES } from "../web/support/simulated-cases.ts";

describeTraces(ETM_CASES.slice(QUICK_CASES));
describeSamples(SPE_CASES.slice(QUICK_CASES));
