import { useRef } from "preact/hooks";

/** As in tables.css. */
export const ROW_PX = 26;

/** How many rows a key moves by, in a list of `length` of which `page` are in view. */
export function rowsMovedByKey(key: string, page: number, length: number): number | undefined {
  const rows: Record<string, number | undefined> = {
    ArrowDown: 1,
    ArrowUp: -1,
    PageDown: page,
    PageUp: -page,
    End: length,
    Home: -length,
  };
  return rows[key];
}

/** Adds the wheel's pixels up to whole rows. */
export function useWheelRows(rowPx: number, moveBy: (rows: number) => void): (event: WheelEvent) => void {
  const wheeled = useRef(0);
  return (event) => {
    wheeled.current += event.deltaMode ? event.deltaY : event.deltaY / rowPx;
    const rows = Math.trunc(wheeled.current);
    wheeled.current -= rows;
    if (rows) moveBy(rows);
  };
}
