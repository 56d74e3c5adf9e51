// What the pointer, the wheel and the keyboard do in the flame chart of the Calls tab: they zoom, pan, point
// at a call and pick it. `FlameChart` attaches these handlers to its elements. `zoom` is the range of the
// chart's axis that is in view. To point at a call only highlights it and shows its tooltip. To pick a call
// selects it, which opens its details. A call is the index `row` into the arrays of its thread's table,
// `rows`.

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { type ChartCall, neighbourOf, panned, LEVEL_PX, type AxisRange, zoomed } from "./geometry.ts";

/** What the gestures need from the chart. */
interface GestureTarget {
  width: number;
  /** The call that the pointer or the arrow keys have highlighted. */
  pointed: ChartCall | undefined;
  setPointed: (call: ChartCall | undefined) => void;
  callUnder: (event: MouseEvent) => ChartCall | undefined;
  /** Returns the call that keys act on while none is highlighted. */
  defaultCall: () => ChartCall | undefined;
  scrollBy: (pixels: number) => void;
  scrollToCall: (call: ChartCall) => void;
  onZoom: (change: (zoom: AxisRange) => AxisRange) => void;
  onPick: (call: ChartCall) => void;
}

interface Gestures {
  /** The pointer's x coordinate as a fraction of the width. It is 0.5 while the pointer is outside. */
  pointerFraction: number;
  onKeyDown: (event: KeyboardEvent) => void;
  canvasHandlers: JSX.DOMAttributes<HTMLCanvasElement>;
}

/** The last position of a pressed pointer. A press that has not moved is a click. */
interface Drag {
  x: number;
  y: number;
  hasMoved: boolean;
}

const MIDDLE = 0.5;
const MIN_DRAG_PX = 4;
/** Turning the wheel by this much zooms by a factor of e. */
const WHEEL_ZOOM_PX = 400;
const KEY_ZOOM_FACTOR = 1.5;
/** A key pans by this fraction of the width. */
const KEY_PAN_FRACTION = 0.2;
/** Zooming to a call shows this many times its length. */
const CALL_ZOOM_FACTOR = 1.2;

function zoomToCall({ rows, row }: ChartCall): AxisRange {
  return zoomed({ from: rows.start[row], until: rows.end[row] }, CALL_ZOOM_FACTOR, MIDDLE);
}

export function useGestures(target: GestureTarget): Gestures {
  const { width, pointed, setPointed, callUnder, onZoom, onPick } = target;
  const pointerFraction = useRef(MIDDLE);
  const drag = useRef<Drag | undefined>(undefined);

  function onWheel(event: WheelEvent): void {
    event.preventDefault();
    // Some browsers report the wheel in lines of text, and not in pixels.
    const pixelsPerUnit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LEVEL_PX;
    const deltaX = event.deltaX * pixelsPerUnit;
    const deltaY = event.deltaY * pixelsPerUnit;
    const pans = event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY);
    if (pans) onZoom((zoom) => panned(zoom, (deltaX || deltaY) / width));
    else onZoom((zoom) => zoomed(zoom, Math.exp(deltaY / WHEEL_ZOOM_PX), event.offsetX / width));
  }

  function onPointerDown(event: JSX.TargetedPointerEvent<HTMLCanvasElement>): void {
    if (event.button !== 0) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    drag.current = { x: event.clientX, y: event.clientY, hasMoved: false };
  }

  function onPointerMove(event: PointerEvent): void {
    pointerFraction.current = event.offsetX / width;
    if (!drag.current) {
      setPointed(callUnder(event));
      return;
    }
    const deltaX = drag.current.x - event.clientX;
    const deltaY = drag.current.y - event.clientY;
    if (!drag.current.hasMoved && Math.hypot(deltaX, deltaY) < MIN_DRAG_PX) return;
    drag.current = { x: event.clientX, y: event.clientY, hasMoved: true };
    setPointed(undefined);
    target.scrollBy(deltaY);
    onZoom((zoom) => panned(zoom, deltaX / width));
  }

  function onPointerUp(event: PointerEvent): void {
    const isClick = drag.current?.hasMoved === false;
    drag.current = undefined;
    const call = isClick ? callUnder(event) : undefined;
    if (call) onPick(call);
  }

  function onPointerCancel(): void {
    drag.current = undefined;
  }

  function onPointerLeave(): void {
    pointerFraction.current = MIDDLE;
    setPointed(undefined);
  }

  function onDblClick(event: MouseEvent): void {
    const call = callUnder(event);
    onZoom((zoom) => (call ? zoomToCall(call) : zoom));
  }

  function onKeyDown(event: KeyboardEvent): void {
    // The browser's shortcuts are left alone, and so are keys pressed on a thread's title, which is a button.
    if (event.altKey || event.ctrlKey || event.metaKey || event.target !== event.currentTarget) return;
    const pivot = pointerFraction.current;
    const call = pointed ?? target.defaultCall();
    const zoomChange = {
      KeyW: (zoom: AxisRange) => zoomed(zoom, 1 / KEY_ZOOM_FACTOR, pivot),
      KeyS: (zoom: AxisRange) => zoomed(zoom, KEY_ZOOM_FACTOR, pivot),
      KeyA: (zoom: AxisRange) => panned(zoom, -KEY_PAN_FRACTION),
      KeyD: (zoom: AxisRange) => panned(zoom, KEY_PAN_FRACTION),
      KeyF: call && (() => zoomToCall(call)),
    }[event.code];
    if (zoomChange) {
      onZoom(zoomChange);
    } else if (event.key === "Enter" && call) {
      onPick(call);
    } else if (event.key.startsWith("Arrow") && call) {
      // The first press only highlights the default call.
      const next = (pointed && neighbourOf(pointed, event.key)) ?? call;
      setPointed(next);
      target.scrollToCall(next);
    } else {
      return;
    }
    event.preventDefault();
  }

  return {
    pointerFraction: pointerFraction.current,
    onKeyDown,
    canvasHandlers: {
      onWheel,
      onPointerDown,
      onPointerMove,
      onPointerUp,
      onPointerCancel,
      onPointerLeave,
      onDblClick,
    },
  };
}
