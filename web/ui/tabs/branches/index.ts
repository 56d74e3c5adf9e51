// The Branches tab lists branches with their outcomes.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { BranchesTab } from "./tab.tsx";

export const BRANCHES_TAB: SelectionTab = {
  id: "branches",
  title: "Branches",
  shows: "selection",
  needs: "branches",
  Body: BranchesTab,
};
