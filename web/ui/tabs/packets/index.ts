// The Packets tab lists the records and trace packets of the file, byte by byte.
// This file declares the tab for the list in ../index.ts.

import type { CaptureTab } from "../definition.ts";
import { PacketsTab } from "./tab.tsx";

export const PACKETS_TAB: CaptureTab = {
  id: "packets",
  title: "Packets",
  shows: "capture",
  Body: PacketsTab,
};
