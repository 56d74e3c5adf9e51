/** Inputs at the sizes of docs/limits.md, which take next to no room on the disk. */
import { truncateSync } from "node:fs";
import { concat, padded } from "../../../tools/simulator/bytes.ts";

export const MIB = 2 ** 20;
export const GIB = 2 ** 30;
const TAR_BLOCK = 512;

/** Lengthens a file with a hole, which reads as zeros. */
export function grown(path, size) {
  truncateSync(path, size);
  return path;
}

export const tarNumber = (value) => `${value.toString(8).padStart(11, "0")}\0`;

/** A header and its data. `fields` has more texts for the header, by their offsets. */
export function tarMember(name, data, { type = "0", fields = {} } = {}) {
  const header = Buffer.alloc(TAR_BLOCK);
  const texts = { 0: name, 124: tarNumber(data.length), 148: " ".repeat(8), 156: type, 257: "ustar  " };
  for (const [offset, text] of Object.entries({ ...texts, ...fields })) header.write(text, Number(offset));
  const checksum = header.reduce((sum, byte) => sum + byte, 0);
  header.write(`${checksum.toString(8).padStart(6, "0")}\0`, 148);
  return concat(header, padded(Buffer.from(data), TAR_BLOCK));
}

export const tarOf = (...members) => concat(...members, Buffer.alloc(2 * TAR_BLOCK));
