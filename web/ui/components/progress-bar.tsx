// A progress bar with a label and a Stop button, for the header and the Share and Export dialogs.

import type { JSX } from "preact";

/** While the progress is unknown, a block of this width slides back and forth. */
const SLIDING_BLOCK_PERCENT = 30;

interface Props {
  label: string;
  /** The fraction of the work that is done, from 0 to 1, or undefined if that is unknown. */
  share?: number;
  onStop: () => void;
}

export function ProgressBar({ label, share, onStop }: Props): JSX.Element {
  const percent = share === undefined ? undefined : Math.round(100 * share);
  return (
    <div class="progress">
      <span>{label}</span>
      <div
        role="progressbar"
        aria-label={label}
        aria-valuenow={percent}
        class={percent === undefined ? "track unknown" : "track"}
      >
        <div style={{ width: `${percent ?? SLIDING_BLOCK_PERCENT}%` }} />
      </div>
      <button class="quiet" onClick={onStop}>
        Stop
      </button>
    </div>
  );
}
