// Writes C structs of little-endian integers, field by field and by name. The ELF files and the perf.data
// records that Sightline makes itself are written with it.

type FieldValues<Field extends string> = Partial<Record<Field, number | bigint>>;

export class StructLayout<Field extends string> {
  /** The size of the whole struct in bytes. */
  readonly size: number = 0;
  private readonly fields: { name: Field; offset: number; size: number }[] = [];

  /**
   * `fieldSizes` lists the fields in order, each with its size in bytes. No padding is added between them.
   */
  constructor(fieldSizes: Record<Field, 1 | 2 | 4 | 8>) {
    for (const name in fieldSizes) {
      this.fields.push({ name, offset: this.size, size: fieldSizes[name] });
      this.size += fieldSizes[name];
    }
  }

  /**
   * Writes one struct at the offset `start`. A field without a value is zero, and -1 sets all of a field's
   * bits.
   */
  write(view: DataView, start: number, values: FieldValues<Field>): void {
    for (const { name, offset, size } of this.fields) {
      const value = values[name] ?? 0;
      if (size === 8) view.setBigUint64(start + offset, BigInt(value), true);
      else if (size === 4) view.setUint32(start + offset, Number(value), true);
      else if (size === 2) view.setUint16(start + offset, Number(value), true);
      else view.setUint8(start + offset, Number(value));
    }
  }

  /** Returns the bytes of one struct. */
  pack(values: FieldValues<Field>): Uint8Array {
    const bytes = new Uint8Array(this.size);
    this.write(new DataView(bytes.buffer), 0, values);
    return bytes;
  }
}
