// Builds inputs at the sizes of docs/limits.md, as sparse files and hand-made tar archives that take next to
// no disk space.

import { truncateSync } from "node:fs";
import { concat, padded } from "../../../tools/simulator/bytes.ts";

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;
const TAR_BLOCK = 512;
/** The offsets of fields in a ustar header. */
const TarField = { NAME: 0, SIZE: 124, CHECKSUM: 148, TYPE: 156, MAGIC: 257 };

/** Lengthens a file to `size` with a hole, which reads as zeros, and returns its path. */
export function extendWithHole(path, size) {
  truncateSync(path, size);
  return path;
}

/** Formats a number for a 12-byte field of a tar header. */
export const tarNumber = (value) => `${value.toString(8).padStart(11, "0")}\0`;

/** Returns a tar header and its data. `fields` maps offsets in the header to further texts to write there. */
export function tarMember(name, data, { type = "0", fields = {} } = {}) {
  const header = Buffer.alloc(TAR_BLOCK);
  const texts = {
    [TarField.NAME]: name,
    [TarField.SIZE]: tarNumber(data.length),
    // The checksum is computed with spaces in its own field.
    [TarField.CHECKSUM]: " ".repeat(8),
    [TarField.TYPE]: type,
    [TarField.MAGIC]: "ustar  ",
  };
  for (const [offset, text] of Object.entries({ ...texts, ...fields })) header.write(text, Number(offset));
  const checksum = header.reduce((sum, byte) => sum + byte, 0);
  header.write(`${checksum.toString(8).padStart(6, "0")}\0`, TarField.CHECKSUM);
  return concat(header, padded(Buffer.from(data), TAR_BLOCK));
}

/** Joins members into an archive, which ends with two empty blocks. */
export const tarOf = (...members) => concat(...members, Buffer.alloc(2 * TAR_BLOCK));
