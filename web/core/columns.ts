// Tables cross between TypeScript, WebAssembly and workers as columns: an object with one array for each
// field, and no object for each row. These are the types and helpers for them. wasm/tables.h is the C++ side.
//
// "The core" is our C++, compiled to WebAssembly.

/** The value that the core reads from a field. It takes a boolean as 0 or 1. */
type Cell<Value> = Value extends bigint ? bigint : number;

/** Rows as the core takes them. The columns can be typed arrays or ordinary ones. */
export type Columns<Row> = { [Key in keyof Row]: ArrayLike<Cell<Row[Key]>> };

/** A column that the core gives for any field but a 64-bit integer. */
export type NumberColumn = Uint8Array | Uint16Array | Int32Array | Uint32Array | Float64Array;

/**
 * The type of one row's value in a column. If the column has several values for each row, that is a subarray
 * of it. wasm/tables.h marks such a column with a `width`, which exists only in its type.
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
 * Views a 64-bit column as the low and then the high half of each row, since reading a million bigints is
 * slow.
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
