// The Calls tab draws each call of each thread in order, as a flame chart.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { CallsTab } from "./tab.tsx";

export const CALLS_TAB: SelectionTab = {
  id: "calls",
  title: "Calls",
  shows: "selection",
  // Only instruction trace, which shows every instruction that ran, has exact counts.
  needs: "exactCounts",
  Body: CallsTab,
};
