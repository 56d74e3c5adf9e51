// The Memory tab shows which data was accessed, and which memory level served it.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { MemoryTab } from "./tab.tsx";

export const MEMORY_TAB: SelectionTab = {
  id: "memory",
  title: "Memory",
  shows: "selection",
  needs: "dataAddresses",
  Body: MemoryTab,
};
