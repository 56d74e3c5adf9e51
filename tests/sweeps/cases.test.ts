import { ETM_CASES, SPE_CASES } from "../../tools/simulator/cases.ts";
import { describeSamples, describeTraces, QUICK_CASES } from "../web/support/whole.ts";

describeTraces(ETM_CASES.slice(QUICK_CASES));
describeSamples(SPE_CASES.slice(QUICK_CASES));
