import { Fields } from "../../perf/fields.ts";
import { type ByteSource, readRange, startsWith } from "../../perf/source.ts";
import type { FileRef } from "../host.ts";
import { normalize } from "./folders.ts";

export const TAR_BLOCK = 512;
const LONGEST_HEADER = 1 << 20;

export interface TarListing {
  /** Parts of the archive: nothing is copied. */
  files: FileRef[];
  links: Map<string, string>;
  isWhole: boolean;
}

export function isTar(start: Uint8Array): boolean {
  return startsWith(start, "ustar", 257);
}

function sizeOf(header: Uint8Array): number {
  const digits = header.subarray(124, 136);
  // GNU tar writes a size from 8 GiB on in binary.
  if (digits[0] & 0x80) return digits.subarray(1).reduce((size, byte) => size * 256 + byte, 0);
  return parseInt(Fields.of(digits).text(), 8);
}

/** Reads POSIX and GNU archives, with their long names. */
export async function listTar(archive: FileRef, source: ByteSource): Promise<TarListing> {
  const listing: TarListing = { files: [], links: new Map(), isWhole: false };
  let long: Record<string, string | undefined> = {};
  for (let offset = 0; ;) {
    const header = await readRange(source, offset, TAR_BLOCK);
    if (!header.some(Boolean)) return { ...listing, isWhole: true };
    const text = (at: number, size: number): string => Fields.of(header.subarray(at, at + size)).text();
    const size = long.size ? Number(long.size) : sizeOf(header);
    const start = offset + TAR_BLOCK;
    if (!isTar(header) || !(size >= 0) || start + size > source.size) return listing;
    offset = start + Math.ceil(size / TAR_BLOCK) * TAR_BLOCK;

    const type = text(156, 1);
    if (["L", "K", "x"].includes(type)) {
      const body = Fields.of(await readRange(source, start, Math.min(size, LONGEST_HEADER))).text();
      if (type !== "x") long[type === "L" ? "path" : "linkpath"] = body;
      else for (const [, key, value] of body.matchAll(/^\d+ (\w+)=(.*)$/gm)) long[key] = value;
      continue;
    }
    const prefix = text(257, 6) === "ustar" ? text(345, 155) : "";
    const name = normalize(long.path ?? `${prefix}/${text(0, 100)}`);
    const target = long.linkpath ?? text(157, 100);
    if (type === "" || type === "0")
      listing.files.push({ ...archive, name, start: archive.start + start, size });
    if (type === "1") listing.links.set(name, `/${target}`);
    if (type === "2") listing.links.set(name, target);
    long = {};
  }
}
