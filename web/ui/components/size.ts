import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** The room inside an element. */
export function useSize(element: RefObject<HTMLElement>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return undefined;
    const measure = (): void => setSize({ width: target.clientWidth, height: target.clientHeight });
    // Measuring at once would lay the page out in the task that has just built it.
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
  const [across, down] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width === across && canvas.height === down) context.reset();
  else Object.assign(canvas, { width: across, height: down });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** Rounds CSS pixels to those of the screen, where a rectangle needs no smoothing. */
export function pixelSnapper(): (length: number) => number {
  const ratio = devicePixelRatio;
  return (length) => Math.round(length * ratio) / ratio;
}
