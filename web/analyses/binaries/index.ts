// The analysis that says, for each file that a perf.data maps, whether the file was found, and how much of
// the trace or of the samples needs it. This file declares its query for the list in web/analyses/index.ts.

import type { Analysis } from "../common/analysis.ts";
import { binaries } from "./query.ts";

export const BINARIES = { queries: { binaries: { run: binaries } } } satisfies Analysis;
