// The analysis that lists the address ranges that ran, each thread's in order.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "exactCounts" is every executed instruction, as instruction trace has.
// `subject` names the result in the message that refuses any other capture.

import type { Control } from "../../base/control.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { Analysis } from "../common/analysis.ts";
import { streamRanges } from "./query.ts";

const queries = {
  ranges: {
    needs: "exactCounts",
    subject: "Executed ranges",
    run: (context: QueryContext, filter: ResolvedFilter, { named }: { named?: boolean }, control: Control) =>
      streamRanges(context, filter, control, named),
  },
} satisfies Analysis["queries"];

export const RANGES = { queries } satisfies Analysis;
