// The tab titled "Sharing" shows the cache lines that several threads contend for.
// This file declares the tab for the list in ../index.ts.

import type { SelectionTab } from "../definition.ts";
import { ContentionTab } from "./tab.tsx";

export const CONTENTION_TAB: SelectionTab = {
  id: "sharing",
  title: "Sharing",
  shows: "selection",
  needs: "dataAddresses",
  Body: ContentionTab,
};
