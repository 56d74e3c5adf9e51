// The Samples tab lists the sampled operations one by one.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { SamplesTab } from "./tab.tsx";

export const SAMPLES_TAB: SelectionTab = {
  id: "samples",
  title: "Samples",
  shows: "selection",
  // The tab is for samples that are each one operation with its latency, as those of Arm SPE are.
  needs: "latency",
  Body: SamplesTab,
};
