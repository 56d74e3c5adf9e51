// The analysis that says, for each mapped file, whether it was found, and how much of a capture needs it.
// This file declares its query for the list in web/analyses/index.ts.

import type { Analysis } from "../common/analysis.ts";
import { binaries } from "./query.ts";

const queries = {
  binaries: { run: binaries },
} satisfies Analysis["queries"];

export const BINARIES = { queries } satisfies Analysis;
