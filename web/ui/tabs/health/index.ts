// The Health tab explains the problems of a capture, and what could not be decoded.
// This file declares the tab for the list in ../index.ts.

import type { CaptureTab } from "../definition.ts";
import { HealthTab } from "./tab.tsx";

export const HEALTH_TAB: CaptureTab = {
  id: "health",
  title: "Health",
  shows: "capture",
  Body: HealthTab,
};
