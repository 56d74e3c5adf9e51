// The Instructions tab, which steps through a thread's trace like a debugger that can also go backwards. It
// fetches a listing (the instructions around the position in the URL, with the source and the stack), lays
// out the panes that show the listing, and turns keys and the wheel into steps. A position is the number of
// instructions that a thread has run so far.

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Listing } from "../../../analyses/calls/listing.ts";
import { Pending } from "../../components/pending.tsx";
import { rowsMovedByKey, useWheelRows } from "../../components/row-scrolling.ts";
import { useSize } from "../../components/canvas.ts";
import { useQuery } from "../../state/query.ts";
import { goTo, requestedOrShown, takeStep } from "./steps.ts";
import { view } from "../../state/view.ts";
import { SourceAround, Stack } from "./context.tsx";
import { StepControls, STEPS } from "./controls.tsx";
import { ExecutedTable, ROW_PX } from "./executed.tsx";

/** The rows fetched on each side of the current row. They fill a tall window even at a thread's end. */
const ROWS_PER_SIDE = 80;
/** The rows that stay visible after Page Up or Page Down. */
const PAGE_OVERLAP_ROWS = 2;
const HELP =
  "The arrow keys move by one instruction. The letter I steps by instruction, L by line, O over calls, U out of the call, and N to the next execution of this instruction. With Shift, these letters step back.";

function Stepper({ listing }: { listing: Listing }): JSX.Element {
  const pane = useRef<HTMLDivElement>(null);
  const { height } = useSize(pane);
  const { tid, instructions: instructionCount } = listing.thread;
  const shown = { tid, position: listing.position };

  function moveBy(rowDelta: number): void {
    // Keys can repeat faster than listings arrive, so a move starts where the previous move ended.
    const { position } = requestedOrShown(shown);
    goTo(tid, Math.max(0, Math.min(position + rowDelta, instructionCount - 1)));
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const pageRows = Math.floor(height / ROW_PX) - PAGE_OVERLAP_ROWS;
    const rowDelta = rowsMovedByKey(event.key, pageRows, instructionCount);
    const letter = event.key.toUpperCase();
    // `STEPS` lists the steps that have a button, and the step of the key N is not in that list.
    const kind = letter === "N" ? "address" : STEPS.find(({ key }) => key === letter)?.kind;
    if (rowDelta) moveBy(rowDelta);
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
  const listing = useQuery("listing", { ...view.value.step, before: ROWS_PER_SIDE, after: ROWS_PER_SIDE });
  return listing ? <Stepper listing={listing} /> : <Pending />;
}
