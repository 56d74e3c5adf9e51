// The analysis that lists the address ranges that ran, each thread's in order.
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
