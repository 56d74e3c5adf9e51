// The Instructions tab, which steps through a thread's trace like a debugger that can also go backwards. It
// fetches a listing (the instructions around the position in the URL, with the source and the stack), lays
// out the panes that show it, and turns keys and the wheel into steps. A position is the number of
// instructions that a thread has run so far.

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Listing } from "../../../analyses/calls/listing.ts";
import { Pending } from "../../components/pending.tsx";
import { rowsMovedByKey, useWheelRows } from "../../components/row-scrolling.ts";
import { useSize } from "../../components/canvas.ts";
import { useQuery } from "../../state/query.ts";
import { goTo, latestPosition, takeStep } from "./steps.ts";
import { view } from "../../state/view.ts";
import { SourceAround, Stack } from "./context.tsx";
import { StepControls, STEPS } from "./controls.tsx";
import { ExecutedTable, ROW_PX } from "./executed.tsx";

/**
 * This many rows are fetched on either side of the current one. At a thread's start or end, the rows of one
 * side alone must fill a tall window.
 */
const FETCHED_ROWS = 80;
/** Page Up and Page Down move by this many rows less than fit in the pane. */
const PAGE_OVERLAP_ROWS = 2;
const HELP =
  "The arrow keys step by instruction. L steps by line, O over calls, U out of the call, and N to the next execution. With Shift they step back.";

function Stepper({ listing }: { listing: Listing }): JSX.Element {
  const pane = useRef<HTMLDivElement>(null);
  const { height } = useSize(pane);
  const { tid, instructions: instructionCount } = listing.thread;
  const shown = { tid, position: listing.position };

  function moveBy(rowCount: number): void {
    const { position } = latestPosition(shown);
    goTo(tid, Math.max(0, Math.min(position + rowCount, instructionCount - 1)));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const pageRows = Math.floor(height / ROW_PX) - PAGE_OVERLAP_ROWS;
    const rowCount = rowsMovedByKey(event.key, pageRows, instructionCount);
    const letter = event.key.toUpperCase();
    // N steps to the next execution of the current instruction's address.
    const kind = letter === "N" ? "address" : STEPS.find(({ key }) => key === letter)?.kind;
    if (rowCount) moveBy(rowCount);
    else if (kind) takeStep(shown, { kind, backwards: event.shiftKey });
    else return;
    event.preventDefault();
  }

  const onWheel = useWheelRows(ROW_PX, moveBy);

  return (
    <>
      <StepControls listing={listing} />
      <div class="panes">
        <div
          ref={pane}
          class="pane executed"
          tabIndex={0}
          role="region"
          aria-label="What ran"
          aria-description={HELP}
          onKeyDown={onKeyDown}
          onWheel={onWheel}
        >
          <ExecutedTable listing={listing} height={height} onSelect={(position) => goTo(tid, position)} />
        </div>
        <div class="step-context">
          <SourceAround listing={listing} />
          <Stack listing={listing} />
        </div>
      </div>
    </>
  );
}

export function InstructionsTab(): JSX.Element {
  const listing = useQuery("listing", { ...view.value.step, before: FETCHED_ROWS, after: FETCHED_ROWS });
  return listing ? <Stepper listing={listing} /> : <Pending />;
}
