// Helpers that lay out little-endian binary fields, with which the simulator builds perf records and trace
// packets. Negative values wrap around, as they would in C.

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

/** Extends `data` with `filler` bytes until its length is a multiple of `multiple`. */
export function padded(data: Uint8Array, multiple = 8, filler = 0): Uint8Array {
  const missing = roundUp(data.length, multiple) - data.length;
  return missing ? concat(data, Buffer.alloc(missing, filler)) : data;
}

/** Encodes a NUL-terminated string, padded with zeros to a multiple of `multiple` bytes. */
export const cString = (text: string, multiple = 8): Uint8Array => padded(Buffer.from(`${text}\0`), multiple);

/** A buffer that grows as it is written. Packets use it, since allocating a Buffer for each field is slow. */
export class ByteWriter {
  length = 0;
  private data = Buffer.allocUnsafe(1024);

  byte(value: number): this {
    this.reserve(1);
    this.data[this.length++] = value;
    return this;
  }

  /** Writes the low `size` bytes of an integer, of which there can be up to eight. */
  integer(value: Integer, size: number): this {
    // All eight bytes are stored, and later writes overwrite those beyond `size`.
    this.reserve(8);
    if (typeof value === "bigint") {
      this.data.writeBigUInt64LE(BigInt.asUintN(64, value), this.length);
    } else {
      this.data.writeInt32LE(value | 0, this.length);
      this.data.writeInt32LE(Math.floor(value / 2 ** 32) | 0, this.length + 4);
    }
    this.length += size;
    return this;
  }

  u64(value: Integer): this {
    return this.integer(value, 8);
  }

  zeros(count: number): this {
    this.reserve(count);
    for (let n = 0; n < count; n++) this.data[this.length++] = 0;
    return this;
  }

  bytes(data: Uint8Array): this {
    this.reserve(data.length);
    this.data.set(data, this.length);
    this.length += data.length;
    return this;
  }

  /** Returns the bytes written so far, without copying them. Later writes do not change them. */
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
