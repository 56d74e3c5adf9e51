/** Little-endian fields, for laying out records. Negative values wrap. */

/** Kernel addresses and long uptimes need a bigint; anything else can be a number. */
export type Integer = number | bigint;

export const concat = (...parts: Uint8Array[]): Buffer => Buffer.concat(parts);

export const u8 = (...values: number[]): Buffer => Buffer.from(values);

export function u16(...values: number[]): Buffer {
  const out = Buffer.allocUnsafe(2 * values.length);
  values.forEach((value, n) => out.writeUInt16LE(value, 2 * n));
  return out;
}

export function u32(...values: number[]): Buffer {
  const out = Buffer.allocUnsafe(4 * values.length);
  values.forEach((value, n) => out.writeUInt32LE(value >>> 0, 4 * n));
  return out;
}

export function u64(...values: Integer[]): Buffer {
  const out = Buffer.allocUnsafe(8 * values.length);
  values.forEach((value, n) => out.writeBigUInt64LE(BigInt.asUintN(64, BigInt(value)), 8 * n));
  return out;
}

export const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;

export function padded(data: Uint8Array, multiple = 8, filler = 0): Uint8Array {
  const missing = roundUp(data.length, multiple) - data.length;
  return missing ? concat(data, Buffer.alloc(missing, filler)) : data;
}

export const cString = (text: string, multiple = 8): Uint8Array => padded(Buffer.from(`${text}\0`), multiple);

/** A growing buffer, for the packets, where a Buffer a field would be too slow. */
export class ByteWriter {
  length = 0;
  private data = Buffer.allocUnsafe(1024);

  byte(value: number): this {
    this.reserve(1);
    this.data[this.length++] = value;
    return this;
  }

  /** The low `size` bytes of a non-negative number. */
  integer(value: number, size: number): this {
    for (let n = 0; n < size; n++, value = Math.floor(value / 256)) this.byte(value % 256);
    return this;
  }

  u64(value: bigint): this {
    this.reserve(8);
    this.length = this.data.writeBigUInt64LE(value, this.length);
    return this;
  }

  bytes(data: Uint8Array): this {
    this.reserve(data.length);
    this.data.set(data, this.length);
    this.length += data.length;
    return this;
  }

  /** What has been written; later writes do not change it. */
  view(): Buffer {
    return this.data.subarray(0, this.length);
  }

  private reserve(size: number): void {
    if (this.length + size <= this.data.length) return;
    const larger = Buffer.allocUnsafe(4 * this.length + size);
    larger.set(this.view());
    this.data = larger;
  }
}
