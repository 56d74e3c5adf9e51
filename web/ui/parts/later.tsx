import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { capture } from "../state/capture.ts";

/** While a capture of this size is decoded, the workers leave the page only a share of a core. */
const LARGE_BYTES = 32 << 20;

/** For a large capture, its children are drawn in a task of their own, so that no one task holds the page up. */
export function Later({ children }: { children: ComponentChildren }): JSX.Element {
  const isLarge = (capture.value?.size ?? 0) >= LARGE_BYTES;
  const [shown, setShown] = useState<ComponentChildren>();
  useEffect(() => {
    const timer = isLarge ? setTimeout(() => setShown(children)) : undefined;
    return () => clearTimeout(timer);
  }, [isLarge, children]);
  return <>{isLarge ? shown : children}</>;
}
