// The table of `report --by wait` and of the Overview's card "Where threads waited": the time off the CPU of
// each function of the program, for each reason.

import { BINARY, FUNCTION } from "../common/code-columns.ts";
import { column, field, ratio, type Report } from "../common/columns.ts";
import type { WaitPlace, WaitPlaces } from "./query.ts";
import { REASON_WORDS } from "./reasons.ts";

const NO_CALLERS_NOTE = "The waits have no call stacks, so they cannot be told apart. Record with `-g`.";

export function waitReport({ places, nanoseconds, hasCallers }: WaitPlaces): Report<WaitPlace> {
  const share = (row: WaitPlace): number | undefined => ratio(100 * row.nanoseconds, nanoseconds);
  return {
    columns: [
      {
        ...FUNCTION,
        description: "The innermost function of the program's own code",
        link: ({ stack }: WaitPlace) => ({ to: "stack", stack }),
      },
      BINARY,
      {
        ...field("reason", "Reason", "text"),
        longTextWidth: 17,
        label: ({ reason }) => REASON_WORDS[reason].label,
      },
      { ...field("via", "Through", "text", "The function that shows the reason"), longTextWidth: 20 },
      field("samples", "Samples", "count"),
      column("percent", "Share", "percent", share, "Of all time off the CPU in view"),
      column("period", "Time", "duration", (row) => row.nanoseconds, "Added up over all threads"),
    ],
    rows: places,
    notes: places.length > 0 && !hasCallers ? [NO_CALLERS_NOTE] : [],
  };
}
