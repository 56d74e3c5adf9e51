// The Binaries tab lists the binaries that ran, and whether each has been found.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { BinariesTab } from "./tab.tsx";

export const BINARIES_TAB: SelectionTab = {
  id: "binaries",
  title: "Binaries",
  shows: "selection",
  showsEmptySelection: true,
  Body: BinariesTab,
};
