// The Flame graph tab draws the merged call stacks.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { FlameTab } from "./tab.tsx";

export const FLAME_TAB: SelectionTab = {
  id: "flame",
  title: "Flame graph",
  shows: "selection",
  needs: "stacks",
  Body: FlameTab,
};
