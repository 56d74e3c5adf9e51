import type { JSX } from "preact";
import { isBusy } from "../state/capture.ts";
import { Empty, Prose } from "./text.tsx";

/** Stands in for the answer to a query. */
export function Pending(): JSX.Element {
  return isBusy.value ? (
    <Empty title="Analysing…" />
  ) : (
    <Empty title="This view has not been worked out.">Change the selection, or open the tab again.</Empty>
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
