import type { JSX } from "preact";

/** Buttons for back and forward, around what they step by. */
export function ButtonPair({
  labels,
  hints = labels,
  onStep,
  children,
}: {
  labels: string[];
  hints?: string[];
  onStep: (backwards: boolean) => void;
  children: JSX.Element;
}): JSX.Element {
  return (
    <span class="pair">
      <button aria-label={labels[0]} title={hints[0]} onClick={() => onStep(true)}>
        ←
      </button>
      {children}
      <button aria-label={labels[1]} title={hints[1]} onClick={() => onStep(false)}>
        →
      </button>
    </span>
  );
}
