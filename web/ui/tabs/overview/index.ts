// The Overview tab shows advice about the program, and the capture's problems and main counts.
// This file declares the tab for the list in ../index.ts.

import type { CaptureTab } from "../definition.ts";
import { OverviewTab } from "./tab.tsx";

export const OVERVIEW_TAB: CaptureTab = {
  id: "overview",
  title: "Overview",
  shows: "capture",
  Body: OverviewTab,
};
