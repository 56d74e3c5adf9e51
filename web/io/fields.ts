// A cursor that reads little-endian fields in order from a range of bytes, such as the body of a perf.data
// record. Reading past the end throws a RangeError. So parsers need not check lengths, and their callers
// catch damage with `tryParse`.

const UTF8 = new TextDecoder();

export class FieldReader {
  /** The cursor reads the bytes of `view` from `offset` up to `end`. */
  constructor(
    private readonly view: DataView,
    private offset = 0,
    private end = view.byteLength,
  ) {}

  static of(bytes: Uint8Array): FieldReader {
    return new FieldReader(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
  }

  /** The number of bytes that have not been read. */
  get remaining(): number {
    return this.end - this.offset;
  }

  /** Advances by `count` bytes, and returns the offset in the view at which they begin. */
  skip(count: number): number {
    if (count < 0 || count > this.remaining) throw new RangeError("a field lies beyond its record");
    this.offset += count;
    return this.offset - count;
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

  /** Reads a 64-bit size, offset, count or ID as a number, which is exact up to 2^53. */
  u64AsNumber(): number {
    const low = this.u32();
    const high = this.u32();
    return low + high * 2 ** 32;
  }

  /** Returns the next `count` bytes without copying them. */
  bytes(count: number): Uint8Array {
    const start = this.skip(count);
    return new Uint8Array(this.view.buffer, this.view.byteOffset + start, count);
  }

  /** Advances by `count` bytes, and returns a cursor over them. */
  take(count: number): FieldReader {
    const start = this.skip(count);
    return new FieldReader(this.view, start, this.offset);
  }

  /** Cuts the last `count` bytes off, and returns a cursor over them. */
  takeLast(count: number): FieldReader {
    if (count > this.remaining) throw new RangeError("a record is shorter than its trailer");
    this.end -= count;
    return new FieldReader(this.view, this.end, this.end + count);
  }

  /** Returns a second cursor over the remaining bytes, with which a caller can look ahead. */
  copy(): FieldReader {
    return new FieldReader(this.view, this.offset, this.end);
  }

  /** Returns a second cursor that starts `offset` bytes further on. */
  at(offset: number): FieldReader {
    const ahead = this.copy();
    ahead.skip(offset);
    return ahead;
  }

  /**
   * Reads a field of `count` bytes that holds UTF-8 text. The text ends at the first zero byte, if there is
   * one.
   */
  text(count = this.remaining): string {
    const bytes = this.bytes(count);
    const length = bytes.indexOf(0);
    return UTF8.decode(length < 0 ? bytes : bytes.subarray(0, length));
  }

  /** Reads a 32-bit size, and then a text field of that size. */
  sizedText(): string {
    return this.text(this.u32());
  }

  /** Calls `readItem` for each of `count` items. If no count is given, a 32-bit count is read first. */
  list<Item>(readItem: () => Item, count = this.u32()): Item[] {
    // Each item has at least one byte, so this check refuses a damaged count before an array of that length
    // is made.
    if (count > this.remaining) throw new RangeError("a list is longer than its section");
    return Array.from({ length: count }, readItem);
  }
}

export function toHex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * Runs a parser, and returns false if it throws a RangeError, which means that its input is short or damaged.
 */
export function tryParse(parse: () => void): boolean {
  try {
    parse();
    return true;
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}
