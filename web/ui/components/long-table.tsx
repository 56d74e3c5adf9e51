import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { isLargeCapture, useGrowingCount } from "./deferred.tsx";
import { ROW_PX, rowsMovedByKey } from "./row-scrolling.ts";
import { useSize } from "./size.ts";
import { Table, type TableProps } from "./table.tsx";

export interface LongTableProps<Row> extends Omit<TableProps<Row>, "rows" | "first" | "length"> {
  length: number;
  rowsAt: (first: number, count: number) => (Row | undefined)[];
}

/** Of a small capture, up to this many rows are all in the document, where the browser's own search finds them. */
const MAX_PLAIN_ROWS = 400;
const ROWS_A_FRAME = 8;
/** Browsers cap the height of an element, so beyond this one pixel of scrolling is several rows. */
const TALLEST_PX = 4_000_000;

/** Fills its parent, and draws only the rows in view. */
export function LongTable<Row>({ length, rowsAt, ...table }: LongTableProps<Row>): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [position, setPosition] = useState(0);
  const isPlain = length <= (isLargeCapture() ? ROWS_A_FRAME : MAX_PLAIN_ROWS);
  const visible = Math.max(1, Math.floor(height / ROW_PX) - 1);
  const lastPosition = Math.max(0, length - visible);
  const travel = Math.min(lastPosition * ROW_PX, TALLEST_PX);
  const first = isPlain ? 0 : Math.round(Math.min(position, lastPosition));
  const drawn = useGrowingCount(isPlain ? length : Math.min(visible + 1, length - first), ROWS_A_FRAME);

  function onScroll({ currentTarget: { scrollTop } }: JSX.TargetedEvent<HTMLDivElement>): void {
    const isOurs = Math.abs(scrollTop - (position / lastPosition) * travel) <= 1;
    if (!isPlain && !isOurs) setPosition((scrollTop / travel) * lastPosition);
  }
  function moveBy(rows: number | undefined, event: Event): void {
    if (!rows || isPlain || !scroller.current) return;
    event.preventDefault();
    const next = Math.max(0, Math.min(position + rows, lastPosition));
    setPosition(next);
    scroller.current.scrollTop = (next / lastPosition) * travel;
  }

  const body = <Table {...table} rows={rowsAt(first, drawn)} scrolls first={first} length={length} />;
  return (
    <div
      ref={scroller}
      class="long-table"
      tabIndex={0}
      role="region"
      aria-label={`${table.label}, scrolling`}
      onScroll={onScroll}
      onKeyDown={(event) => moveBy(rowsMovedByKey(event.key, visible, length), event)}
      onWheel={(event) =>
        travel === TALLEST_PX && !event.shiftKey && !event.ctrlKey && moveBy(event.deltaY / ROW_PX, event)
      }
    >
      {isPlain ? (
        body
      ) : (
        <div class="travel" style={{ height: `${travel + height}px` }}>
          <div class="window" style={{ height: `${height}px` }}>
            {body}
          </div>
        </div>
      )}
    </div>
  );
}
