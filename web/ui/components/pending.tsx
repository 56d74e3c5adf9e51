// The messages that tabs show about a result that is missing or needs a caveat: the result is being worked
// out, was stopped, has failed, is empty, covers only a part of the capture (the opened perf.data), or comes
// with notes. `selectionResult` has the counts of what passes the user's filter.

import type { JSX } from "preact";
import { selectionResult, isBusy, retryInterruptedWork } from "../state/capture.ts";
import { lastInterruption } from "../state/jobs.ts";
import { viewWith } from "../state/view.ts";
import { Link } from "./links.tsx";
import { EmptyState, TextWithCode } from "./text.tsx";

/** Stands in for a result that is not there. While work is running, `title` says what is being done. */
export function Pending({ title = "Analysing…" }: { title?: string }): JSX.Element {
  if (isBusy.value) return <EmptyState title={title} />;
  const hasFailed = lastInterruption.value === "failed";
  return (
    <EmptyState title={hasFailed ? "There is no result for this selection." : "Stopped before it finished."}>
      <button onClick={retryInterruptedWork}>{hasFailed ? "Try again" : "Resume"}</button>
    </EmptyState>
  );
}

export function NothingInSelection(): JSX.Element {
  return (
    <EmptyState title="Nothing ran in this selection.">
      <Link to={viewWith({ filter: undefined })}>Clear the filters</Link>
    </EmptyState>
  );
}

/** Warns that the counts cover only a part of the capture, if the user has stopped its decoding. */
export function PartialWarning(): JSX.Element | null {
  const result = selectionResult.value;
  if (isBusy.value || !result?.summary.count || result.isComplete) return null;
  return (
    <p class="note partial" role="status">
      <span class="badge warning">Partial</span> Decoding stopped before it finished, so these counts are of a
      part of the capture. <button onClick={retryInterruptedWork}>Resume</button>
    </p>
  );
}

/** Shows the remarks that come with a table, one paragraph each. */
export function Notes({ notes = [] }: { notes?: string[] }): JSX.Element {
  return (
    <>
      {notes.map((note) => (
        <p key={note} class="note muted">
          <TextWithCode text={note} />
        </p>
      ))}
    </>
  );
}
