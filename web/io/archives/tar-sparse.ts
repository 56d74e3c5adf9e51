// Reads the sparse members of a tar. For a file with holes, such as a copy of /proc/kcore, `tar --sparse`
// stores only the parts that are not zeros, and a map of where they belong. The manual of GNU tar describes
// the forms of that map under "Storing Sparse Files". tar.ts reads the maps with this file, and archives.ts
// then restores the "real" file, which is the file as it was before it was archived.

import type { Extent } from "../../base/interval.ts";
import { type ByteSource, readRange } from "../byte-source.ts";
import { FieldReader } from "../fields.ts";
import type { FileRef } from "../platform.ts";
import {
  MAX_METADATA_BYTES,
  NUMBER_BYTES,
  readNumber,
  roundUpToBlocks,
  TAR_BLOCK_BYTES,
} from "./tar-header.ts";

export interface SparseMember {
  /** The stored parts, one after the other. */
  data: FileRef;
  /** The offset and the size of each part in the real file. */
  parts: Extent[];
  /** The size of the real file. */
  size: number;
}

export interface SparseMap {
  parts: Extent[];
  /** How many bytes the map takes after the member's header block. */
  storedBytes: number;
}

// In GNU's old format, the member's header (`struct oldgnu_header`) has the first entries of the map, and
// each `struct sparse_header` block after it has more. An entry is two numbers: a part's offset and its size.
const OLD_GNU_MAP_OFFSET = 386;
const OLD_GNU_REAL_SIZE_OFFSET = 483;
const SPARSES_IN_OLDGNU_HEADER = 4;
const SPARSES_IN_SPARSE_HEADER = 21;

const CHUNK_BYTES = 1 << 20;

/** Turns the numbers of a map, which in every form are offset, size, offset, size and so on, into parts. */
export function pairUp(numbers: number[]): Extent[] {
  const parts: Extent[] = [];
  for (let n = 0; n + 1 < numbers.length; n += 2) parts.push({ offset: numbers[n], size: numbers[n + 1] });
  return parts;
}

export const readOldGnuRealSize = (headerBlock: Uint8Array): number =>
  readNumber(headerBlock, OLD_GNU_REAL_SIZE_OFFSET);

/**
 * Reads the map of a member in GNU's old format, whose `typeflag` is "S". `start` is the offset in the tar at
 * which the member's header ends. Returns undefined if the map is too long.
 */
export async function readOldGnuMap(
  source: ByteSource,
  headerBlock: Uint8Array,
  start: number,
): Promise<SparseMap | undefined> {
  const numbers: number[] = [];
  let storedBytes = 0;
  let entries = headerBlock.subarray(OLD_GNU_MAP_OFFSET);
  let entryCount = SPARSES_IN_OLDGNU_HEADER;
  while (true) {
    const entriesEnd = 2 * entryCount * NUMBER_BYTES;
    // An unused entry is zeros.
    for (let offset = 0; offset < entriesEnd && entries[offset]; offset += NUMBER_BYTES) {
      numbers.push(readNumber(entries, offset));
    }
    // The flag `isextended` follows the entries, and says that another block of entries comes next.
    const isExtended = entries[entriesEnd];
    if (!isExtended) return { parts: pairUp(numbers), storedBytes };
    if (storedBytes >= MAX_METADATA_BYTES) return undefined;
    entries = await readRange(source, start + storedBytes, TAR_BLOCK_BYTES);
    entryCount = SPARSES_IN_SPARSE_HEADER;
    storedBytes += TAR_BLOCK_BYTES;
  }
}

/**
 * Reads the map of pax format 1.0, with which the member's data begins: the number of entries and then the
 * entries, one decimal number to a line. Returns undefined if the map is too long or incomplete.
 */
export async function readLeadingMap(source: ByteSource, data: Extent): Promise<SparseMap | undefined> {
  const bytes = await readRange(source, data.offset, Math.min(data.size, MAX_METADATA_BYTES));
  const lines = FieldReader.of(bytes).text().split("\n");
  const entryCount = Number(lines[0]);
  const mapLines = lines.slice(0, 1 + 2 * entryCount);
  // Each number of the map ends in a line break, so at least one more line must follow. If none does, the map
  // is cut short.
  if (mapLines.length === lines.length) return undefined;
  return {
    parts: pairUp(mapLines.slice(1).map(Number)),
    storedBytes: roundUpToBlocks(mapLines.join("\n").length + 1),
  };
}

function* zeros(count: number): Generator<Uint8Array> {
  for (let done = 0; done < count; done += CHUNK_BYTES)
    yield new Uint8Array(Math.min(CHUNK_BYTES, count - done));
}

/**
 * Yields the bytes of the real file. Throws a RangeError at a part that is out of order, has a negative size,
 * or reaches beyond the stored data.
 */
export async function* expandSparseMember(
  data: ByteSource,
  { parts, size }: SparseMember,
): AsyncGenerator<Uint8Array> {
  let fileOffset = 0;
  let dataOffset = 0;
  // An empty part at the end produces the final hole.
  for (const part of [...parts, { offset: size, size: 0 }]) {
    const isValid = part.offset >= fileOffset && part.size >= 0 && dataOffset + part.size <= data.size;
    if (!isValid) throw new RangeError("not a sparse map");
    yield* zeros(part.offset - fileOffset);
    for (let done = 0; done < part.size; done += CHUNK_BYTES) {
      yield await readRange(data, dataOffset + done, Math.min(CHUNK_BYTES, part.size - done));
    }
    fileOffset = part.offset + part.size;
    dataOffset += part.size;
  }
}
