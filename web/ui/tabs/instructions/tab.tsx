import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import type { Listing } from "../../../analyses/calls/listing.ts";
import { Pending } from "../../components/pending.tsx";
import { rowsMovedByKey, useWheelRows } from "../../components/row-scrolling.ts";
import { useSize } from "../../components/size.ts";
import { useQuery } from "../../state/query.ts";
import { goTo, takeStep } from "./steps.ts";
import { view } from "../../state/view.ts";
import { SourceAround, Stack } from "./context.tsx";
import { StepControls, STEPS } from "./controls.tsx";
import { ExecutedTable, ROW_PX } from "./executed.tsx";

/** On either side of the position: enough for a tall window at a thread's end. */
const ROWS = 80;
const HELP =
  "The arrow keys step by instruction. L steps by line, O over calls, U out of the call, and N to the next execution. With Shift they step back.";

function Stepper({ listing }: { listing: Listing }): JSX.Element {
  const pane = useRef<HTMLDivElement>(null);
  const { height } = useSize(pane);
  const { tid, instructions } = listing.thread;

  function moveBy(rows: number): void {
    const asked = view.peek().step?.position;
    const from = asked !== undefined && asked >= 0 ? asked : listing.position;
    goTo(tid, Math.max(0, Math.min(from + rows, instructions - 1)));
  }
  function onKeyDown(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(height / ROW_PX) - 2;
    const rows = rowsMovedByKey(event.key, page, instructions);
    const letter = event.key.toUpperCase();
    const kind = letter === "N" ? "address" : STEPS.find(({ key }) => key === letter)?.kind;
    if (rows) moveBy(rows);
    else if (kind) takeStep({ tid, position: listing.position }, { kind, backwards: event.shiftKey });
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
  const listing = useQuery("listing", { ...view.value.step, before: ROWS, after: ROWS });
  return listing ? <Stepper listing={listing} /> : <Pending />;
}
