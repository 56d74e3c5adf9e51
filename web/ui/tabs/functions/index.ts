// The Functions tab lists every function that ran, with its counts.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { FunctionsTab } from "./tab.tsx";

export const FUNCTIONS_TAB: SelectionTab = {
  id: "functions",
  title: "Functions",
  shows: "selection",
  Body: FunctionsTab,
};
