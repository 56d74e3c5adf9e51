import type { JSX } from "preact";
import { formatCount, formatShare } from "../../../base/format.ts";
import { describeFilter } from "../../components/filter-conditions.ts";
import { capture, hasCapability, isSummarizing, selectionResult, wholeResult } from "../../state/capture.ts";
import { countScale } from "../../state/query.ts";
import { filter, navigate, view, viewWith, viewWithFilter } from "../../state/view.ts";
import { FilterEditor } from "./editor.tsx";

export function FilterChips(): JSX.Element {
  const [all, selected] = [wholeResult.value?.summary, selectionResult.value?.summary];
  const chips = filter.value ? describeFilter(filter.value) : [];
  return (
    <div class="chips" role="group" aria-label="Filters">
      <FilterEditor />
      {chips.map(({ label, without }) => (
        <button
          key={label}
          class="chip"
          aria-label={`Remove the filter ${label}`}
          onClick={() => navigate(viewWithFilter(without))}
        >
          {label} <span aria-hidden="true">×</span>
        </button>
      ))}
      {chips.length > 1 && (
        <button class="quiet" onClick={() => navigate(viewWith({ filter: undefined }))}>
          Clear all
        </button>
      )}
      {all && selected && all.count > 0 && (
        <span class="muted count" role="status" aria-busy={isSummarizing.value}>
          <strong>{formatCount(selected.count * countScale())}</strong>{" "}
          {countScale() > 1
            ? "estimated operations"
            : selected.count === 1
              ? selected.unit.slice(0, -1)
              : selected.unit}
          {!selectionResult.value?.isComplete && !isSummarizing.value && " so far"}
          {chips.length > 0 &&
            ` (${formatShare((selected.period ?? selected.count) / (all.period ?? all.count))})`}
        </span>
      )}
      {capture.value?.interval && hasCapability("latency") && (
        <label
          class="check"
          title={`One sample stands for about ${formatCount(capture.value.interval)} operations`}
        >
          <input
            type="checkbox"
            checked={view.value.estimate ?? false}
            onChange={() => navigate(viewWith({ estimate: !view.value.estimate }))}
          />{" "}
          Estimate operations
        </label>
      )}
    </div>
  );
}
