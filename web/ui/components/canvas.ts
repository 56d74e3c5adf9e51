// Measures elements and sizes canvases, so that what is drawn fills its room and is sharp on any screen.

import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/**
 * Returns an element's inner size in CSS pixels, and renders again when it changes. Both numbers are 0 until
 * the element has been measured.
 */
export function useSize(element: RefObject<HTMLElement>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return undefined;
    const measure = (): void => setSize({ width: target.clientWidth, height: target.clientHeight });
    // The observer also takes the first measurement. Measuring here would force a layout in the task that
    // built the page.
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    return () => observer.disconnect();
  }, [element]);
  return size;
}

/** Clears a canvas and sizes it for the screen. The context draws in CSS pixels. */
export function prepareCanvas(
  canvas: HTMLCanvasElement | null,
  width: number,
  height: number,
): CanvasRenderingContext2D | undefined {
  const context = canvas?.getContext("2d");
  if (!canvas || !context) return undefined;
  const deviceWidth = Math.round(width * devicePixelRatio);
  const deviceHeight = Math.round(height * devicePixelRatio);
  if (canvas.width === deviceWidth && canvas.height === deviceHeight) {
    context.reset();
  } else {
    // Setting the size clears the canvas too.
    canvas.width = deviceWidth;
    canvas.height = deviceHeight;
  }
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** Returns a function that rounds CSS pixels to whole pixels of the screen, so that edges are not blurred. */
export function pixelSnapper(): (length: number) => number {
  const ratio = devicePixelRatio;
  return (length) => Math.round(length * ratio) / ratio;
}
