// A fast way to paint the solid boxes of the Calls tab's flame chart. The chart can have a box for nearly
// every pixel, and a canvas takes 40 ms to fill that many rectangles. So each row of boxes is kept as a
// strip, one line of device pixels, which is stretched to the row's height when it is drawn.

import { getOrAdd } from "../../../base/collections.ts";

const OPAQUE = 255;

/** All coordinates that the methods take are CSS pixels. */
export class Strips {
  private readonly pixelRatio = devicePixelRatio;
  /** The number of device pixels in each strip. */
  private readonly length: number;
  private readonly stripsByTop = new Map<number, Uint32Array>();

  constructor(
    private readonly context: CanvasRenderingContext2D,
    width: number,
  ) {
    this.length = Math.round(width * this.pixelRatio);
  }

  /** Converts an opaque CSS colour to the four bytes of an ImageData pixel. */
  pixelOf(color: string): number {
    // A canvas gives any opaque colour back as `#rrggbb`.
    this.context.fillStyle = color;
    const rgb = parseInt(this.context.fillStyle.slice(1), 16);
    // Each element keeps only its low byte. Reading the four as one word suits the machine's byte order.
    const rgba = Uint8Array.of(rgb >> 16, rgb >> 8, rgb, OPAQUE);
    return new Uint32Array(rgba.buffer)[0];
  }

  /** Adds a box to the row whose top is at `y`. `pixel` is its colour, from `pixelOf`. */
  fill(pixel: number, x: number, y: number, width: number): void {
    const strip = getOrAdd(this.stripsByTop, y, () => new Uint32Array(this.length));
    const start = Math.max(0, Math.round(x * this.pixelRatio));
    const end = Math.min(this.length, Math.round((x + width) * this.pixelRatio));
    for (let index = start; index < end; index++) strip[index] = pixel;
  }

  /** Puts each strip into one line of a hidden canvas, and stretches that line over its row of the chart. */
  draw(rowHeight: number): void {
    const { context, length, stripsByTop } = this;
    if (!length || !stripsByTop.size) return;
    const offscreen = new OffscreenCanvas(length, stripsByTop.size).getContext("2d");
    if (!offscreen) return;

    const image = offscreen.createImageData(length, stripsByTop.size);
    const pixels = new Uint32Array(image.data.buffer);
    [...stripsByTop.values()].forEach((strip, line) => pixels.set(strip, line * length));
    offscreen.putImageData(image, 0, 0);

    context.imageSmoothingEnabled = false;
    [...stripsByTop.keys()].forEach((top, line) => {
      context.drawImage(offscreen.canvas, 0, line, length, 1, 0, top, length / this.pixelRatio, rowHeight);
    });
  }
}
