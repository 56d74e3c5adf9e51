import type { JSX } from "preact";
import { formatCount, formatShare } from "../../base/format.ts";
import { formatAddresses } from "../../share/ranges.ts";
import type { View } from "../../share/view.ts";
import { answer, capture, isCounting, isPlain, whole } from "../state/capture.ts";
import { countScale } from "../state/query.ts";
import { changed, filter, navigate, view, withFilter } from "../state/view.ts";
import { describeInterval } from "../timeline/axis.ts";
import { FilterEditor } from "./editor.tsx";

interface Chip {
  label: string;
  without: View["filter"];
}

export function chipsOf(within: NonNullable<View["filter"]>): Chip[] {
  const { cpus, pids, tids, times, instructions, minLatency } = within;
  const summary = whole.value?.summary;
  const nameOf = (tid: number): string => summary?.threads.find((lane) => lane.tid === tid)?.name || "Thread";
  const each = <Item,>(key: string, items: readonly Item[] = [], label: (item: Item) => string): Chip[] =>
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

export function FilterChips(): JSX.Element {
  const [all, selected] = [whole.value?.summary, answer.value?.summary];
  const chips = filter.value ? chipsOf(filter.value) : [];
  return (
    <div class="chips" role="group" aria-label="Filters">
      <FilterEditor />
      {chips.map(({ label, without }) => (
        <button
          key={label}
          class="chip"
          aria-label={`Remove the filter ${label}`}
          onClick={() => navigate(withFilter(without))}
        >
          {label} <span aria-hidden="true">×</span>
        </button>
      ))}
      {chips.length > 1 && (
        <button class="quiet" onClick={() => navigate(changed({ filter: undefined }))}>
          Clear all
        </button>
      )}
      {all && selected && all.count > 0 && (
        <span class="muted count" role="status" aria-busy={isCounting.value}>
          <strong>{formatCount(selected.count * countScale())}</strong>{" "}
          {countScale() > 1
            ? "estimated operations"
            : selected.count === 1
              ? selected.unit.slice(0, -1)
              : selected.unit}
          {!answer.value?.isComplete && !isCounting.value && " so far"}
          {chips.length > 0 &&
            ` (${formatShare((selected.period ?? selected.count) / (all.period ?? all.count))})`}
        </span>
      )}
      {capture.value?.interval && !isPlain.value && (
        <label
          class="check"
          title={`One sample stands for about ${formatCount(capture.value.interval)} operations`}
        >
          <input
            type="checkbox"
            checked={view.value.estimate ?? false}
            onChange={() => navigate(changed({ estimate: !view.value.estimate }))}
          />{" "}
          Estimate operations
        </label>
      )}
    </div>
  );
}
