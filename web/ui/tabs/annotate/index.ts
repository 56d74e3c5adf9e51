// The Annotate tab shows a function's source and disassembly with counts.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { AnnotateTab } from "./tab.tsx";

export const ANNOTATE_TAB: SelectionTab = {
  id: "annotate",
  title: "Annotate",
  shows: "selection",
  needs: "instructionCounts",
  Body: AnnotateTab,
};
