import type { Trait } from "../../core/enums.ts";
import { column, field, ratio, type Report } from "../common/columns.ts";
import { plainCosts } from "../common/cost-columns.ts";
import type { EventRow, KindRow, Operations } from "./query.ts";

export function operationReport(result: Operations): Report<KindRow<Trait>> {
  return {
    columns: [column("operation", "Operation", "text", ({ name }) => name), ...plainCosts(result)],
    rows: result.operations,
    notes: ["The first four kinds add up to all samples. The others say more of the same samples."],
  };
}

export function eventReport(result: Operations): Report<EventRow> {
  const [count, , ...latency] = plainCosts(result);
  return {
    columns: [
      column("event", "Event", "text", ({ name }) => name),
      count,
      column("rate", "Rate", "percent", (row) => ratio(100 * row.count, row.possible)),
      field("among", "Among", "text"),
      ...latency,
    ],
    rows: result.events,
  };
}
