/** What callers pass is checked, because a misspelled filter would otherwise count everything. */
import * as v from "valibot";
import { formatList } from "../base/format.ts";
import { LEVELS, OPERATIONS } from "../core/enums.ts";
import type { Filter } from "../engine/index.ts";

const list = <Item extends v.GenericSchema>(item: Item) => v.optional(v.array(item));
const whole = v.pipe(v.number(), v.integer());
const time = v.pipe(v.bigint(), v.minValue(0n), v.maxValue(2n ** 64n - 1n));

const FILTER = v.strictObject({
  cpus: list(whole),
  pids: list(whole),
  tids: list(whole),
  times: list(v.strictObject({ from: time, until: time })),
  functions: list(v.string()),
  binaries: list(v.string()),
  event: v.optional(v.string()),
  ops: list(v.picklist(OPERATIONS)),
  levels: list(v.picklist(LEVELS)),
  minLatency: v.optional(v.pipe(whole, v.minValue(0))),
});

export function checkedFilter(given: unknown = {}): Filter {
  const result = v.safeParse(FILTER, given);
  if (!result.success) {
    const [issue] = result.issues;
    const isUnknown = issue.expected === "never" && issue.path?.length === 1;
    const cause = isUnknown
      ? `there is no such key. Use ${Object.keys(FILTER.entries).join(", ")}`
      : issue.message;
    throw new TypeError(`${["filter", v.getDotPath(issue)].filter(Boolean).join(".")}: ${cause}.`);
  }
  const { event, functions, ...rest } = result.output;
  return { ...rest, sampled: event, functions: functions?.length ? functions : undefined };
}

export function checkedName<Name extends string>(what: string, given: unknown, names: readonly Name[]): Name {
  const name = names.find((each) => each === given);
  if (name) return name;
  throw new TypeError(`${String(given)} is no ${what}. There are ${formatList(names, names.length)}.`);
}

export function checkedJobs(jobs: unknown): number | undefined {
  if (jobs === undefined || v.is(v.pipe(whole, v.minValue(1), v.maxValue(256)), jobs)) return jobs;
  throw new TypeError("jobs must be a whole number from 1 to 256.");
}
