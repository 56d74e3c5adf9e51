// The Instructions tab steps through the instructions that a thread executed.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { InstructionsTab } from "./tab.tsx";

export const INSTRUCTIONS_TAB: SelectionTab = {
  id: "instructions",
  title: "Instructions",
  shows: "selection",
  // Only instruction trace, which shows every instruction that ran, has exact counts.
  needs: "exactCounts",
  Body: InstructionsTab,
};
