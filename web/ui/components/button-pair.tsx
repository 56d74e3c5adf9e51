// A back button and a forward button, on either side of a label or an input that says what they step by. The
// Instructions and Packets tabs use it to step and search in either direction.

import type { JSX } from "preact";

interface Props {
  /** The accessible names of the back button and the forward button, in that order. */
  labels: string[];
  /** The tooltips of the two buttons. The default is their labels. */
  hints?: string[];
  onStep: (backwards: boolean) => void;
  children: JSX.Element;
}

export function ButtonPair({ labels, hints = labels, onStep, children }: Props): JSX.Element {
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
