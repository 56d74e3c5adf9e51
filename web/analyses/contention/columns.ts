// The columns of the table that the web page shows under each contended cache line. A row is what one thread
// did to the line with one instruction, according to SPE samples.
//
// `offset` and `size` are the bytes of the line that the instruction touched, and `fields` are the variables
// or struct members there. `count` is the number of samples, and `execution` is the sum of their execution
// latencies: the cycles from the issue of a sampled operation to its completion.

import { formatList } from "../../base/format.ts";
import { ADDRESS, ASM, FUNCTION, SOURCE } from "../common/code-columns.ts";
import { column, type Column, field, ratio } from "../common/columns.ts";
import type { LineAccess } from "./query.ts";

const MAX_NAMED_FIELDS = 2;

export const LINE_ACCESS_COLUMNS: Column<LineAccess>[] = [
  {
    ...column("thread", "Thread", "text", ({ thread, tid }) => `${thread} ${tid}`.trim()),
    longTextWidth: 15,
    link: ({ tid }) => ({ to: "selection", filter: { tids: [tid] } }),
  },
  column("bytes", "Bytes", "text", ({ offset, size }) => `${offset} to ${offset + size - 1}`),
  {
    ...column("field", "Field", "text", ({ fields }) => formatList(fields, MAX_NAMED_FIELDS) || undefined),
    longTextWidth: 18,
  },
  FUNCTION,
  SOURCE,
  ASM,
  ADDRESS,
  column("reads", "Reads", "samples", ({ count, writes }) => count - writes),
  field("writes", "Writes", "samples"),
  column("mean_execution", "Mean execution", "mean", ({ execution, count }) => ratio(execution, count)),
];
