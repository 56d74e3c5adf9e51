// The controls with which toolbars and dialogs let the user choose: a check box, and a row of joined buttons.

import type { ComponentChildren, JSX } from "preact";

interface CheckboxProps {
  checked: boolean;
  /** Is called with the new state when the user toggles the box. */
  onChange: (checked: boolean) => void;
  disabled?: boolean;
  /** The tooltip. */
  title?: string;
  /** The label. */
  children: ComponentChildren;
}

export function Checkbox({ checked, onChange, disabled, title, children }: CheckboxProps): JSX.Element {
  return (
    <label class="check" title={title}>
      <input type="checkbox" checked={checked} disabled={disabled} onChange={() => onChange(!checked)} />{" "}
      {children}
    </label>
  );
}

interface ButtonGroupProps<Value> {
  /** The group's accessible name. */
  label: string;
  choices: [value: Value, title: string][];
  chosen: Value;
  onChoose: (value: Value) => void;
}

/** Shows a button for each choice. The button of the chosen value is pressed. */
export function ButtonGroup<Value>({
  label,
  choices,
  chosen,
  onChoose,
}: ButtonGroupProps<Value>): JSX.Element {
  return (
    <div class="segmented" role="group" aria-label={label}>
      {choices.map(([value, title]) => (
        <button key={title} aria-pressed={value === chosen} onClick={() => onChoose(value)}>
          {title}
        </button>
      ))}
    </div>
  );
}
