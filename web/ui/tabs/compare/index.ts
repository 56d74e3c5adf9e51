// The Compare tab shows what changed between two captures, or between two selections of one.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { CompareTab } from "./tab.tsx";

export const COMPARE_TAB: SelectionTab = {
  id: "compare",
  title: "Compare",
  shows: "selection",
  Body: CompareTab,
};
