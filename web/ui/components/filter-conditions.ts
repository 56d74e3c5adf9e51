import { formatCount } from "../../base/format.ts";
import { formatAddresses } from "../../share/ranges.ts";
import type { View } from "../../share/view.ts";
import { wholeResult } from "../state/capture.ts";
import { describeInterval } from "./timeline-axis.ts";

interface FilterCondition {
  label: string;
  without: View["filter"];
}

export function describeFilter(within: NonNullable<View["filter"]>): FilterCondition[] {
  const { cpus, pids, tids, times, instructions, minLatency } = within;
  const summary = wholeResult.value?.summary;
  const nameOf = (tid: number): string => summary?.threads.find((lane) => lane.tid === tid)?.name || "Thread";
  const each = <Item>(
    key: string,
    items: readonly Item[] = [],
    label: (item: Item) => string,
  ): FilterCondition[] =>
    items.length > 4
      ? [{ label: `${label(items[0])} and ${items.length - 1} more`, without: { [key]: undefined } }]
      : items.map((item) => ({
          label: label(item),
          without: { [key]: items.filter((other) => other !== item) },
        }));
  return [
    ...each("times", times, (interval) => describeInterval(summary?.timeline, interval)),
    ...(instructions
      ? [
          {
            label: `Instructions ${formatCount(instructions.from)} to ${formatCount(instructions.until)}`,
            without: { instructions: undefined },
          },
        ]
      : []),
    ...each("cpus", cpus, (cpu) => (cpu < 0 ? "Unknown CPU" : `CPU ${cpu}`)),
    ...each("pids", pids, (pid) => `Process ${pid}`),
    ...each("tids", tids, (tid) => `${nameOf(tid)} ${tid}`),
    ...each("els", within.els, (level) => `EL${level}`),
    ...each("functions", within.functions, (name) => `Function ${name}`),
    ...each("binaries", within.binaries, (name) => `Binary ${name}`),
    ...each("code", within.code, (range) => `Code ${formatAddresses(range)}`),
    ...each("ops", within.ops, (name) => `Operation ${name}`),
    ...each("levels", within.levels, (name) => `Level ${name}`),
    ...each("events", within.events, (name) => `Event ${name}`),
    ...(minLatency
      ? [{ label: `At least ${formatCount(minLatency)} cycles`, without: { minLatency: undefined } }]
      : []),
    ...each("addresses", within.addresses, (range) => `Data ${formatAddresses(range)}`),
    ...each("data", within.data, (name) => `Variable ${name}`),
    ...each("mappings", within.mappings, (name) => `Mapping ${name}`),
  ];
}
