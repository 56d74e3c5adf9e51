import type { JSX } from "preact";

export function ProgressBar({
  label,
  share,
  onStop,
}: {
  label: string;
  share?: number;
  onStop: () => void;
}): JSX.Element {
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
        <div style={{ width: `${percent ?? 30}%` }} />
      </div>
      <button class="quiet" onClick={onStop}>
        Stop
      </button>
    </div>
  );
}
