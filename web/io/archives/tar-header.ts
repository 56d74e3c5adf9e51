// Reads the fields of a tar header block, for the code that lists a tar's members (its files and links). The
// layout is `struct posix_header` in GNU tar's tar.h, which the manual of GNU tar prints under "Basic Tar
// Format".

import { startsWith } from "../byte-source.ts";
import { FieldReader } from "../fields.ts";

/**
 * A tar consists of blocks of this size. Each member has a header block, and then its data padded to whole
 * blocks.
 */
export const TAR_BLOCK_BYTES = 512;
/**
 * The most bytes that are read for a member's long name, extended (pax) header or map of sparse data.
 * Anything larger counts as damage, and ends the listing of the archive.
 */
export const MAX_METADATA_BYTES = 1 << 20;
/** The size of a numeric field that holds a size or an offset. */
export const NUMBER_BYTES = 12;

const TEXT_FIELDS = {
  name: { offset: 0, size: 100 },
  typeflag: { offset: 156, size: 1 },
  linkname: { offset: 157, size: 100 },
  magic: { offset: 257, size: 6 },
  prefix: { offset: 345, size: 155 },
} as const;
const SIZE_OFFSET = 124;

/** POSIX ends the magic with a zero byte, and GNU with a space. */
const MAGIC = "ustar";
/**
 * A numeric field is normally octal text. From 8 GiB on, GNU tar writes the number in big-endian binary, and
 * sets this bit in the field's first byte.
 */
const BASE_256_FLAG = 0x80;

export interface TarHeader {
  path: string;
  /** The one character that gives the kind of the member, or "" for a zero byte. */
  typeflag: string;
  /** The target, if the member is a link. */
  linkname: string;
  /** The size of the stored data in bytes, or NaN if the field is damaged. */
  size: number;
}

/** `start` must have the first 512 bytes of a file, or a later header block. */
export function isTar(start: Uint8Array): boolean {
  return startsWith(start, MAGIC, TEXT_FIELDS.magic.offset);
}

export const roundUpToBlocks = (size: number): number => Math.ceil(size / TAR_BLOCK_BYTES) * TAR_BLOCK_BYTES;

/** Reads the numeric field at `offset`. Returns NaN if the field holds no number. */
export function readNumber(block: Uint8Array, offset: number): number {
  const field = block.subarray(offset, offset + NUMBER_BYTES);
  if (field[0] & BASE_256_FLAG) return field.subarray(1).reduce((value, byte) => value * 256 + byte, 0);
  return parseInt(FieldReader.of(field).text(), 8);
}

export function parseTarHeader(block: Uint8Array): TarHeader {
  function text(field: keyof typeof TEXT_FIELDS): string {
    const { offset, size } = TEXT_FIELDS[field];
    return FieldReader.of(block.subarray(offset, offset + size)).text();
  }

  // Only POSIX's magic reads as exactly "ustar", without a space. GNU's format has other fields where POSIX
  // has the prefix. An empty prefix leaves a leading slash, which the caller removes.
  const prefix = text("magic") === MAGIC ? text("prefix") : "";
  return {
    path: `${prefix}/${text("name")}`,
    typeflag: text("typeflag"),
    linkname: text("linkname"),
    size: readNumber(block, SIZE_OFFSET),
  };
}
