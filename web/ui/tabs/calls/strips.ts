import { getOrAdd } from "../../../base/collections.ts";

/**
 * Rows of coloured boxes, each kept as one line of the screen's pixels and stretched when it is drawn. A chart has
 * a box for nearly every pixel, and a canvas takes 40 ms to fill as many rectangles.
 */
export class Strips {
  private readonly ratio = devicePixelRatio;
  private readonly length: number;
  /** By where the row begins. */
  private readonly lines = new Map<number, Uint32Array>();

  constructor(
    private readonly context: CanvasRenderingContext2D,
    width: number,
  ) {
    this.length = Math.round(width * this.ratio);
  }

  /** Of an opaque CSS colour, which a canvas gives back as `#rrggbb`. */
  pixelOf(color: string): number {
    this.context.fillStyle = color;
    const rgb = parseInt(this.context.fillStyle.slice(1), 16);
    return new Uint32Array(Uint8Array.of(rgb >> 16, rgb >> 8, rgb, 255).buffer)[0];
  }

  fill(pixel: number, x: number, y: number, size: number): void {
    const line = getOrAdd(this.lines, y, () => new Uint32Array(this.length));
    const end = Math.min(this.length, Math.round((x + size) * this.ratio));
    for (let at = Math.max(0, Math.round(x * this.ratio)); at < end; at++) line[at] = pixel;
  }

  draw(height: number): void {
    const { context, length, lines } = this;
    const source = length && lines.size && new OffscreenCanvas(length, lines.size).getContext("2d");
    if (!source) return;
    const image = source.createImageData(length, lines.size);
    const pixels = new Uint32Array(image.data.buffer);
    [...lines.values()].forEach((line, n) => pixels.set(line, n * length));
    source.putImageData(image, 0, 0);
    context.imageSmoothingEnabled = false;
    [...lines.keys()].forEach((y, n) =>
      context.drawImage(source.canvas, 0, n, length, 1, 0, y, length / this.ratio, height),
    );
  }
}
