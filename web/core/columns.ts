// Tables cross between TypeScript, workers and the core (our C++, compiled to WebAssembly) as columns: an
// object with one array for each field, and no object for each row. This file has the types and helpers for
// such tables. wasm/tables.h is the C++ side.

/**
 * The type in which the core reads a field: a bigint stays one, and all else is a number (0 or 1 if boolean).
 */
type Cell<Value> = Value extends bigint ? bigint : number;

/** Rows as the core takes them. The columns can be typed arrays or ordinary ones. */
export type Columns<Row> = { [Key in keyof Row]: ArrayLike<Cell<Row[Key]>> };

/** A column that the core gives for any field but a 64-bit integer. */
export type NumberColumn = Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array;

/**
 * The type of one row's value in a column. If the column has several values for each row, the row's value is
 * a subarray of the column. wasm/tables.h marks such a column with a `width`, which exists only in its type.
 */
type Field<Column> = "width" extends keyof Column ? Column : Column[number & keyof Column];

/** One row of a table that the core gives. A field that is an array in C++ is a subarray of its column. */
export type RowOf<Table> = {
  [Key in keyof Table]: Field<Table[Key]>;
};

/** Makes a column of each of the named fields. */
export function toColumns<Row extends object, Key extends keyof Row>(
  rows: readonly Row[],
  ...keys: Key[]
): Columns<Pick<Row, Key>> {
  const columns = keys.map((key) => [key, rows.map((row) => row[key])]);
  return Object.fromEntries(columns) as Columns<Pick<Row, Key>>;
}

/**
 * Views a 64-bit column as 32-bit halves, because reading a million bigints is slow. Element `2 * row` is the
 * low half of a row, and `2 * row + 1` its high half.
 */
export function asUint32Halves({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint32Array {
  return new Uint32Array(buffer, byteOffset, byteLength / Uint32Array.BYTES_PER_ELEMENT);
}

/** Finds the memory of every typed array within `value`, so that a message can transfer it without a copy. */
export function transferableBuffers(value: object): ArrayBuffer[] {
  if (ArrayBuffer.isView(value)) return [value.buffer as ArrayBuffer];
  return Object.values(value).flatMap((part: unknown) =>
    part && typeof part === "object" ? transferableBuffers(part) : [],
  );
}
