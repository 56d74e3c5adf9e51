const UTF8 = new TextDecoder();

/** Reads little-endian fields in order. Going past `end` throws a RangeError. */
export class Fields {
  constructor(
    private readonly view: DataView,
    private at = 0,
    private end = view.byteLength,
  ) {}

  static of(bytes: Uint8Array): Fields {
    return new Fields(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
  }

  get remaining(): number {
    return this.end - this.at;
  }

  /** Returns where the skipped bytes begin. */
  skip(count: number): number {
    if (count < 0 || count > this.remaining) throw new RangeError("a field lies beyond its record");
    this.at += count;
    return this.at - count;
  }

  u8(): number {
    return this.view.getUint8(this.skip(1));
  }

  u16(): number {
    return this.view.getUint16(this.skip(2), true);
  }

  u32(): number {
    return this.view.getUint32(this.skip(4), true);
  }

  i32(): number {
    return this.view.getInt32(this.skip(4), true);
  }

  u64(): bigint {
    return this.view.getBigUint64(this.skip(8), true);
  }

  /** A 64-bit size, offset or count, which is exact up to 2^53. */
  size(): number {
    return this.u32() + this.u32() * 2 ** 32;
  }

  bytes(count: number): Uint8Array {
    return new Uint8Array(this.view.buffer, this.view.byteOffset + this.skip(count), count);
  }

  /** The next `count` bytes, as fields of their own. */
  take(count: number): Fields {
    return new Fields(this.view, this.skip(count), this.at);
  }

  /** Cuts the last `count` bytes off. */
  takeLast(count: number): Fields {
    if (count > this.remaining) throw new RangeError("a record is shorter than its trailer");
    this.end -= count;
    return new Fields(this.view, this.end, this.end + count);
  }

  copy(): Fields {
    return new Fields(this.view, this.at, this.end);
  }

  /** Text that is padded with zeros. */
  text(count = this.remaining): string {
    const bytes = this.bytes(count);
    const length = bytes.indexOf(0);
    return UTF8.decode(length < 0 ? bytes : bytes.subarray(0, length));
  }

  sizedText(): string {
    return this.text(this.u32());
  }

  /** A 32-bit count, then so many items. */
  list<Item>(item: () => Item, count = this.u32()): Item[] {
    if (count > this.remaining) throw new RangeError("a list is longer than its section");
    return Array.from({ length: count }, item);
  }
}

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Runs a parser, and says whether its input was whole. */
export function parsesWhole(parse: () => void): boolean {
  try {
    parse();
    return true;
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}
