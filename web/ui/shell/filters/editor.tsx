import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { EVENT_FILTERS, LEVELS, TRAITS } from "../../../core/enums.ts";
import type { Capability, Filter } from "../../../engine/index.ts";
import { parseAddresses } from "../../../share/ranges.ts";
import { hasCapability, wholeResult } from "../../state/capture.ts";
import { navigate, view, viewWithFilter } from "../../state/view.ts";

const MAX_SUGGESTED = 2000;

interface Field {
  key: keyof Filter;
  label: string;
  needs?: Capability;
  /** With a hint it is typed in, and these are only suggested. */
  choices?: readonly string[];
  hint?: string;
  /** Nothing for a text that makes no sense. */
  parse(text: string): unknown;
}

function fieldsOf(): Field[] {
  const functions = wholeResult.value?.summary.functions ?? [];
  const names = [...new Set(functions.map(({ name }) => name))];
  const one = (text: string): string[] => [text];
  const fields: Field[] = [
    { key: "ops", label: "Operation", needs: "latency", choices: TRAITS, parse: one },
    { key: "levels", label: "Memory level", needs: "dataAddresses", choices: LEVELS.slice(1), parse: one },
    { key: "events", label: "Event", needs: "latency", choices: EVENT_FILTERS, parse: one },
    {
      key: "minLatency",
      label: "Least latency",
      needs: "latency",
      hint: "cycles, such as 100",
      parse: (text) => (/^\d{1,9}$/.test(text) ? Number(text) : undefined),
    },
    {
      key: "els",
      label: "Exception level",
      choices: ["0", "1", "2", "3"],
      parse: (text) => [Number(text)],
    },
    {
      key: "functions",
      label: "Function",
      choices: names.slice(0, MAX_SUGGESTED),
      hint: "the name of one that ran",
      parse: (text) => (names.includes(text) ? [text] : undefined),
    },
    {
      key: "binaries",
      label: "Binary",
      choices: [...new Set(functions.map(({ binary }) => binary))],
      parse: one,
    },
    {
      key: "addresses",
      label: "Data address",
      needs: "dataAddresses",
      hint: "0x4000-0x5000 or 0x4000+0x40",
      parse: parseAddresses,
    },
  ];
  return fields.filter(({ needs }) => !needs || hasCapability(needs));
}

function Form({ onDone }: { onDone: () => void }): JSX.Element {
  const fields = fieldsOf();
  function onSubmit(event: JSX.TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const changes: Record<string, unknown> = {};
    for (const field of fields) {
      const input = event.currentTarget.elements.namedItem(field.key) as HTMLInputElement;
      if (!input.value.trim()) continue;
      const [before, value] = [view.value.filter?.[field.key], field.parse(input.value.trim())];
      if (value === undefined) {
        input.setCustomValidity(`Give ${field.hint}.`);
        return void input.reportValidity();
      }
      changes[field.key] =
        Array.isArray(before) && Array.isArray(value)
          ? [...new Set<unknown>([...(before as unknown[]), ...(value as unknown[])])]
          : value;
    }
    navigate(viewWithFilter(changes));
    onDone();
  }
  return (
    <form
      class="card filter-form"
      aria-label="New filter"
      onSubmit={onSubmit}
      onKeyDown={({ key }) => key === "Escape" && onDone()}
    >
      {fields.map(({ key, label, choices, hint }) => (
        <div key={key}>
          <label for={`filter-${key}`}>{label}</label>
          {hint ? (
            <input
              id={`filter-${key}`}
              name={key}
              class="search"
              placeholder={hint}
              list={choices && `choices-${key}`}
              autocomplete="off"
              onInput={({ currentTarget }) => currentTarget.setCustomValidity("")}
            />
          ) : (
            <select id={`filter-${key}`} name={key} class="search">
              <option value="">Any</option>
              {choices?.map((choice) => (
                <option key={choice}>{choice}</option>
              ))}
            </select>
          )}
          {hint && choices && (
            <datalist id={`choices-${key}`}>
              {choices.map((choice) => (
                <option key={choice} value={choice} />
              ))}
            </datalist>
          )}
        </div>
      ))}
      <p>
        <button type="button" onClick={onDone}>
          Cancel
        </button>{" "}
        <button class="button primary">Apply</button>
      </p>
    </form>
  );
}

export function FilterEditor(): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  function close(): void {
    setOpen(false);
    document.getElementById("add-filter")?.focus();
  }
  return (
    <div class="filter-editor">
      <button id="add-filter" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        Add filter
      </button>
      {isOpen && <Form onDone={close} />}
    </div>
  );
}
