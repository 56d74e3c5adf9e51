// The analysis that says, for each mapped file, whether it was found and what depends on it.
import type { Analysis } from "../common/analysis.ts";
import { binaries } from "./query.ts";

const queries = {
  binaries: { run: binaries },
} satisfies Analysis["queries"];

export const BINARIES = { queries } satisfies Analysis;
