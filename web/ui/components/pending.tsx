import type { JSX } from "preact";
import { selectionResult, isBusy, retryInterruptedWork } from "../state/capture.ts";
import { lastInterruption } from "../state/jobs.ts";
import { Empty, Prose } from "./text.tsx";

/** Stands in for the answer to a query. `title` says what is being done. */
export function Pending({ title = "Analysing…" }: { title?: string }): JSX.Element {
  if (isBusy.value) return <Empty title={title} />;
  const hasFailed = lastInterruption.value === "failed";
  return (
    <Empty title={hasFailed ? "There is no result for this selection." : "Stopped before it finished."}>
      <button onClick={retryInterruptedWork}>{hasFailed ? "Try again" : "Resume"}</button>
    </Empty>
  );
}

/** Stands above what has been decoded of a capture, once the rest has been stopped. */
export function PartialWarning(): JSX.Element | null {
  if (isBusy.value || !selectionResult.value?.summary.count || selectionResult.value.isComplete) return null;
  return (
    <p class="note partial" role="status">
      <span class="badge warning">Partial</span> Decoding stopped before it finished, so these counts are of a
      part of the capture. <button onClick={retryInterruptedWork}>Resume</button>
    </p>
  );
}

export function Notes({ notes = [] }: { notes?: string[] }): JSX.Element {
  return (
    <>
      {notes.map((note) => (
        <p key={note} class="note muted">
          <Prose text={note} />
        </p>
      ))}
    </>
  );
}
