// This tab breaks the sampled operations down by their type and by the events that they caused.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { OperationsTab } from "./tab.tsx";

export const OPERATIONS_TAB: SelectionTab = {
  id: "operations",
  title: "Operations and events",
  shows: "selection",
  // The tab is for samples that are each one operation with its latency, as those of Arm SPE are.
  needs: "latency",
  Body: OperationsTab,
};
