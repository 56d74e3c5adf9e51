/** Spreads the drawing of a large capture over frames, so that no one task holds the page up. */
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { capture } from "../state/capture.ts";

/** While a capture of this size is decoded, the workers leave the page only a share of a core. */
const LARGE_BYTES = 32 << 20;
export const isLargeCapture = (): boolean => (capture.value?.size ?? 0) >= LARGE_BYTES;

/** By who asked. One that asks again keeps its place, so that none waits for ever. */
const waiting = new Map<object, () => void>();
let isScheduled = false;

/** The timer puts the work after the frame, and its layout into the next. */
function scheduleTurn(): void {
  if (isScheduled || !waiting.size) return;
  isScheduled = true;
  requestAnimationFrame(() => setTimeout(takeTurn));
}

function takeTurn(): void {
  const [asker, work] = waiting.entries().next().value ?? [];
  if (asker) waiting.delete(asker);
  isScheduled = false;
  scheduleTurn();
  work?.();
}

/** A layout effect that, for a large capture, has a frame to itself. */
export function useDeferredEffect(work: () => void, inputs: unknown[]): void {
  const [asker] = useState({});
  const isLarge = isLargeCapture();
  useLayoutEffect(() => () => void waiting.delete(asker), [asker, isLarge]);
  useLayoutEffect(() => {
    if (!isLarge) return work();
    waiting.set(asker, work);
    scheduleTurn();
  }, [isLarge, ...inputs]);
}

/** For a large capture, its children are drawn in a frame of their own. */
export function Deferred({ children }: { children: ComponentChildren }): JSX.Element {
  const isLarge = isLargeCapture();
  const [shown, setShown] = useState<ComponentChildren>();
  useDeferredEffect(() => setShown(isLarge ? children : undefined), [children]);
  return <>{isLarge ? shown : children}</>;
}

/** How many of a list's items to draw. For a large capture, each frame adds `step`. */
export function useGrowingCount(length: number, step = 1): number {
  const [drawn, setDrawn] = useState(step);
  const isGrowing = isLargeCapture() && drawn < length;
  useDeferredEffect(() => void (isGrowing && setDrawn(drawn + step)), [isGrowing, drawn]);
  return isGrowing ? drawn : length;
}
