// Writes little-endian fields one after the other into a buffer of a fixed size.
// It serves the code that makes up ELF files and perf.data records.

export class Writer {
  /** The buffer, in which the bytes that have not been written are zeros. */
  readonly bytes: Uint8Array;
  /** The offset at which the next field is written. A caller can set it to skip bytes. */
  at = 0;
  private readonly view: DataView;

  constructor(size: number) {
    this.bytes = new Uint8Array(size);
    this.view = new DataView(this.bytes.buffer);
  }

  /** Writes integers. Each digit of `widths` is the size of one in bytes, so "422" is a u32 and two u16. */
  put(widths: string, ...values: (number | bigint)[]): void {
    for (const [index, value] of values.entries()) this.putInteger(Number(widths[index]), value);
  }

  append(bytes: Uint8Array | number[]): void {
    this.bytes.set(bytes, this.at);
    this.at += bytes.length;
  }

  private putInteger(width: number, value: number | bigint): void {
    if (width === 8) {
      this.view.setBigUint64(this.at, BigInt(value), true);
    } else {
      for (let byte = 0; byte < width; byte++) this.bytes[this.at + byte] = Number(value) >>> (8 * byte);
    }
    this.at += width;
  }
}
