/** Tables cross the WASM and worker boundaries as columns. */

/** As the core takes them: any arrays. */
export type Columns<Row> = { [Key in keyof Row]: ArrayLike<Row[Key] extends bigint ? bigint : number> };

/** A column of the core's for each field: 64-bit integers are bigints, and all else is a number. */
export type Table<Numbers extends string, Bigints extends string = never> = Record<Numbers, NumberColumn> &
  Record<Bigints, BigUint64Array>;

export type NumberColumn = Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array;

export function toColumns<Row extends object, Key extends keyof Row>(
  rows: readonly Row[],
  ...keys: Key[]
): Columns<Pick<Row, Key>> {
  return Object.fromEntries(keys.map((key) => [key, rows.map((row) => row[key])])) as unknown as Columns<
    Pick<Row, Key>
  >;
}

/** The low and the high half of each row of a 64-bit column, since reading a million bigints is slow. */
export function halvesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint32Array {
  return new Uint32Array(buffer, byteOffset, byteLength / Uint32Array.BYTES_PER_ELEMENT);
}

/** The memory of every typed array in `value`, which is made of tables. */
export function buffersOf(value: object): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) return [value.buffer as ArrayBuffer];
  return Object.values(value).flatMap((part: unknown) =>
    part && typeof part === "object" ? buffersOf(part) : [],
  );
}
