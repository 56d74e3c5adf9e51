// The Coverage tab shows how much of the code was executed.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { CoverageTab } from "./tab.tsx";

export const COVERAGE_TAB: SelectionTab = {
  id: "coverage",
  title: "Coverage",
  shows: "selection",
  // Only instruction trace, which shows every instruction that ran, has exact counts.
  needs: "exactCounts",
  Body: CoverageTab,
};
