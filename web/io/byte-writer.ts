/** Little-endian fields, one after the other. */
export class Writer {
  readonly bytes: Uint8Array;
  at = 0;
  private readonly view: DataView;

  constructor(size: number) {
    this.bytes = new Uint8Array(size);
    this.view = new DataView(this.bytes.buffer);
  }

  /** Each digit of `widths` is the size of one value. */
  put(widths: string, ...values: (number | bigint)[]): void {
    values.forEach((value, n) => {
      const width = Number(widths[n]);
      if (width === 8) this.view.setBigUint64(this.at, BigInt(value), true);
      else for (let byte = 0; byte < width; byte++) this.bytes[this.at + byte] = Number(value) >>> (8 * byte);
      this.at += width;
    });
  }

  append(bytes: Uint8Array | number[]): void {
    this.bytes.set(bytes, this.at);
    this.at += bytes.length;
  }
}
