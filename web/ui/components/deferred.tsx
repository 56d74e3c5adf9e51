// Spreads the drawing of a large capture over several animation frames, so that no single task blocks the
// page. Deferred work waits in one queue, from which each frame takes one item. For a small capture nothing
// is deferred.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { capture } from "../state/capture.ts";

/** While a capture of at least this size is decoded, the workers leave the page only a share of one CPU. */
const MIN_LARGE_CAPTURE_BYTES = 32 << 20;

export const isLargeCapture = (): boolean => (capture.value?.size ?? 0) >= MIN_LARGE_CAPTURE_BYTES;

/**
 * The waiting work, keyed by a token of the hook that queued it. Newer work of the same hook takes over its
 * position in the queue, so that no hook waits for ever.
 */
const queue = new Map<object, () => void>();
let isScheduled = false;

function scheduleNext(): void {
  if (isScheduled || !queue.size) return;
  isScheduled = true;
  // The timer runs the work after the frame has been painted, so the layout that it causes falls into the
  // next frame.
  requestAnimationFrame(() => setTimeout(runNext));
}

function runNext(): void {
  const [token, work] = queue.entries().next().value ?? [];
  if (token) queue.delete(token);
  isScheduled = false;
  scheduleNext();
  work?.();
}

/** A layout effect that, for a large capture, has a frame to itself. */
export function useDeferredEffect(work: () => void, inputs: unknown[]): void {
  const [token] = useState({});
  const isLarge = isLargeCapture();
  useLayoutEffect(() => {
    return () => {
      queue.delete(token);
    };
  }, [token, isLarge]);
  useLayoutEffect(() => {
    if (isLarge) {
      queue.set(token, work);
      scheduleNext();
    } else {
      work();
    }
  }, [isLarge, ...inputs]);
}

/** For a large capture, this draws its children in a frame of their own. */
export function Deferred({ children }: { children: ComponentChildren }): JSX.Element {
  const isLarge = isLargeCapture();
  const [deferredChildren, setDeferredChildren] = useState<ComponentChildren>();
  useDeferredEffect(() => setDeferredChildren(isLarge ? children : undefined), [children]);
  return <>{isLarge ? deferredChildren : children}</>;
}

/**
 * Returns how many of a list's items to draw. For a large capture, each frame adds `step` until all are
 * drawn.
 */
export function useGrowingCount(length: number, step = 1): number {
  const [count, setCount] = useState(step);
  const isGrowing = isLargeCapture() && count < length;
  useDeferredEffect(() => {
    if (isGrowing) setCount(count + step);
  }, [isGrowing, count]);
  return isGrowing ? count : length;
}
