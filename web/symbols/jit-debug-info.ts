// Parses the JIT_CODE_DEBUG_INFO records of a jit-PID.dump, the log of a JIT compiler. Such a record gives
// the source lines of one function, as entries of an address, a line, a column and a file name. Compilers
// have two known quirks here, which this file makes up for.

import { type FieldReader, tryParse } from "../io/fields.ts";

/** The source lines of one function. Each row holds up to the next, and the arrays have an item for each. */
export interface JitLines {
  /** The distance in bytes from the start of the function, in ascending order. */
  offsets: number[];
  lines: number[];
  files: string[];
}

interface LoadedCode {
  name: string;
  address: bigint;
  size: number;
}

/** An entry has `code_addr`, `line` and `discrim` before its file name. */
const ENTRY_FIELD_BYTES = 16;
/** A record is padded to a multiple of this. */
const RECORD_ALIGNMENT = 8;
/** A file name of this one byte stands for the name of the previous entry. */
const REPEATED_NAME = 0xff;
/** The size of an ELF header, which V8 and LLVM add to each address for the sake of old versions of perf. */
const ELF_HEADER_BIAS = 0x40;
/** V8 names a function like `JS:*render /app/view.js:10:4`, with its script, line and column. */
const SCRIPT_IN_V8_NAME = /^\w+:.*? ((?:\/|[a-z]+:).*):\d+:\d+$/;
/** Matches a control character, or what a byte that is not UTF-8 is decoded as. */
const NOT_IN_FILE_NAME = /[\p{Cc}\uFFFD]/u;

const haveSameBytes = (a: Uint8Array, b: Uint8Array): boolean =>
  a.length === b.length && a.every((byte, n) => byte === b[n]);

/** Throws a RangeError if an entry makes no sense. `readFile` reads the file name of one entry. */
function readEntries(
  entries: FieldReader,
  count: number,
  code: LoadedCode,
  readFile: () => string,
): JitLines {
  const table: JitLines = { offsets: [], lines: [], files: [] };
  for (let n = 0; n < count; n++) {
    const offset = Number(entries.u64() - code.address);
    const line = entries.u32();
    entries.skip(4); // discrim
    const file = readFile();
    if (offset < 0 || offset > code.size + ELF_HEADER_BIAS) throw new RangeError("a line of other code");
    const isOutOfOrder = offset < (table.offsets.at(-1) ?? 0);
    const isSameLine = line === table.lines.at(-1) && file === table.files.at(-1);
    if (isOutOfOrder || isSameLine) continue;
    table.offsets.push(offset);
    table.lines.push(line);
    table.files.push(file);
  }
  return table;
}

function readAsSpecified(entries: FieldReader, count: number, code: LoadedCode): JitLines {
  let previousBytes: Uint8Array = new Uint8Array();
  let file = "";
  return readEntries(entries, count, code, () => {
    const length = entries.copy().bytes(entries.remaining).indexOf(0);
    const name = entries.take(length);
    entries.skip(1);
    const bytes = name.copy().bytes(length);
    if ((length === 1 && bytes[0] === REPEATED_NAME) || haveSameBytes(bytes, previousBytes)) return file;
    previousBytes = bytes;
    file = name.text();
    if (NOT_IN_FILE_NAME.test(file)) throw new RangeError("not a file name");
    return file;
  });
}

/**
 * The V8 of Node 20 writes as many bytes as the script's name has, but from the wrong place in memory. The
 * function's own name has the script. If all entries have the same bytes, and as many as that script's name,
 * then none of them is from another script that was inlined.
 */
function readWithGarbledNames(entries: FieldReader, count: number, code: LoadedCode): JitLines {
  const script = SCRIPT_IN_V8_NAME.exec(code.name)?.[1] ?? "";
  const nameBytes = new TextEncoder().encode(script).length + 1;
  const padding = entries.remaining - count * (ENTRY_FIELD_BYTES + nameBytes);
  if (!script || padding < 0 || padding >= RECORD_ALIGNMENT) throw new RangeError("names of another length");
  let firstBytes: Uint8Array | undefined;
  return readEntries(entries, count, code, () => {
    const bytes = entries.bytes(nameBytes);
    firstBytes ??= bytes;
    if (!haveSameBytes(bytes, firstBytes)) throw new RangeError("names of several scripts");
    return script;
  });
}

/** `body` is the record from `nr_entry` on. Returns undefined if it has no lines, or is damaged. */
export function parseDebugEntries(body: FieldReader, code: LoadedCode): JitLines | undefined {
  let table = undefined as JitLines | undefined;
  for (const read of [readAsSpecified, readWithGarbledNames]) {
    const entries = body.copy();
    if (tryParse(() => (table = read(entries, entries.u64AsNumber(), code)))) break;
  }
  return table?.offsets.length ? table : undefined;
}

/**
 * Corrects the tables of a whole dump if its compiler has added the size of an ELF header to each address.
 * That shows in that the earliest line of any function begins at just that distance, and not at 0.
 */
export function removeElfHeaderBias(tables: JitLines[]): void {
  const lowest = tables.reduce((offset, { offsets }) => Math.min(offset, offsets[0]), Infinity);
  if (lowest !== ELF_HEADER_BIAS) return;
  for (const table of tables) table.offsets = table.offsets.map((offset) => offset - ELF_HEADER_BIAS);
}
