import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { capture } from "../state/capture.ts";

/** While a capture of this size is decoded, the workers leave the page only a share of a core. */
const LARGE_BYTES = 32 << 20;
const isLargeCapture = (): boolean => (capture.value?.size ?? 0) >= LARGE_BYTES;

/** For a large capture, its children are drawn in a task of their own, so that no one task holds the page up. */
export function Later({ children }: { children: ComponentChildren }): JSX.Element {
  const isLarge = isLargeCapture();
  const [shown, setShown] = useState<ComponentChildren>();
  useEffect(() => {
    const timer = isLarge ? setTimeout(() => setShown(children)) : undefined;
    return () => clearTimeout(timer);
  }, [isLarge, children]);
  return <>{isLarge ? shown : children}</>;
}

/** How many of a list's heavy items to draw. For a large capture, each frame adds one. */
export function useOneByOne(length: number): number {
  const [drawn, setDrawn] = useState(1);
  const isGrowing = isLargeCapture() && drawn < length;
  useEffect(() => void (isGrowing && setDrawn(drawn + 1)), [isGrowing, drawn]);
  return isGrowing ? drawn : length;
}
