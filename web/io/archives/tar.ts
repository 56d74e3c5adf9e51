import type { Extent } from "../../base/interval.ts";
import { type ByteSource, readRange, startsWith } from "../byte-source.ts";
import { Fields } from "../fields.ts";
import { normalize } from "../folders.ts";
import type { FileRef } from "../host.ts";

export const TAR_BLOCK = 512;
/** Of a long name, an extended header or a sparse map. The listing ends at a longer one, as it does at damage. */
const LONGEST_HEADER = 1 << 20;
const CHUNK_BYTES = 1 << 20;
const NUMBER_BYTES = 12;
const SIZE_AT = 124;
/** GNU's header of type S: where its map begins, how many entries that has, and where the real size is. */
const GnuSparse = { MAP_AT: 386, ENTRIES: 4, ENTRIES_IN_EXTENSION: 21, REAL_SIZE_AT: 483 } as const;

/** A file with holes, of which `tar --sparse` has stored only the rest. */
export interface SparseMember {
  /** The stored parts, one after the other. */
  data: FileRef;
  /** Where they belong. */
  parts: Extent[];
  size: number;
}

export interface TarListing {
  /** Parts of the archive: nothing is copied. */
  files: FileRef[];
  sparse: SparseMember[];
  links: Map<string, string>;
  isWhole: boolean;
}

export function isTar(start: Uint8Array): boolean {
  return startsWith(start, "ustar", 257);
}

function numberAt(header: Uint8Array, offset: number): number {
  const digits = header.subarray(offset, offset + NUMBER_BYTES);
  // GNU tar writes a size from 8 GiB on in binary.
  if (digits[0] & 0x80) return digits.subarray(1).reduce((size, byte) => size * 256 + byte, 0);
  return parseInt(Fields.of(digits).text(), 8);
}

const roundUp = (size: number): number => Math.ceil(size / TAR_BLOCK) * TAR_BLOCK;

/** Offsets and sizes by turns, and how many bytes after the header they take. */
type SparseMap = { numbers: number[]; bytes: number };

/** A byte after the entries says whether another block of them follows. Nothing if the map is too long. */
async function readGnuMap(
  source: ByteSource,
  header: Uint8Array,
  start: number,
): Promise<SparseMap | undefined> {
  const map: SparseMap = { numbers: [], bytes: 0 };
  let [block, entries]: [Uint8Array, number] = [header.subarray(GnuSparse.MAP_AT), GnuSparse.ENTRIES];
  for (;;) {
    for (let n = 0; n < 2 * entries && block[n * NUMBER_BYTES]; n++)
      map.numbers.push(numberAt(block, n * NUMBER_BYTES));
    if (!block[2 * entries * NUMBER_BYTES]) return map;
    if (map.bytes >= LONGEST_HEADER) return undefined;
    [block, entries] = [
      await readRange(source, start + map.bytes, TAR_BLOCK),
      GnuSparse.ENTRIES_IN_EXTENSION,
    ];
    map.bytes += TAR_BLOCK;
  }
}

/**
 * In version 1.0 of the POSIX form, the data begins with the number of entries and those, one number to a line.
 * Nothing if the map is too long, or lacks some of them.
 */
async function readLeadingMap(
  source: ByteSource,
  start: number,
  size: number,
): Promise<SparseMap | undefined> {
  const lines = Fields.of(await readRange(source, start, Math.min(size, LONGEST_HEADER)))
    .text()
    .split("\n");
  const own = lines.slice(0, 1 + 2 * Number(lines[0]));
  // What follows the last line break is no whole number.
  if (own.length === lines.length) return undefined;
  return { numbers: own.slice(1).map(Number), bytes: roundUp(own.join("\n").length + 1) };
}

/** The bytes of the file. It throws a RangeError where its map makes no sense. */
export async function* withHoles(
  data: ByteSource,
  { parts, size }: SparseMember,
): AsyncGenerator<Uint8Array> {
  let [written, read] = [0, 0];
  for (const part of [...parts, { offset: size, size: 0 }]) {
    if (!(part.offset >= written && part.size >= 0 && read + part.size <= data.size))
      throw new RangeError("not a sparse map");
    for (; written < part.offset; written = Math.min(part.offset, written + CHUNK_BYTES))
      yield new Uint8Array(Math.min(CHUNK_BYTES, part.offset - written));
    for (let done = 0; done < part.size; done += CHUNK_BYTES)
      yield await readRange(data, read + done, Math.min(CHUNK_BYTES, part.size - done));
    [written, read] = [written + part.size, read + part.size];
  }
}

/** Reads POSIX and GNU archives, with their long names and sparse files. */
export async function listTar(archive: FileRef, source: ByteSource): Promise<TarListing> {
  const listing: TarListing = { files: [], sparse: [], links: new Map(), isWhole: false };
  let long: Record<string, string | undefined> = {};
  for (let offset = 0; ;) {
    const header = await readRange(source, offset, TAR_BLOCK);
    if (!header.some(Boolean)) return { ...listing, isWhole: true };
    const text = (at: number, size: number): string => Fields.of(header.subarray(at, at + size)).text();
    const size = long.size ? Number(long.size) : numberAt(header, SIZE_AT);
    const type = text(156, 1);
    const gnuMap = type === "S" ? await readGnuMap(source, header, offset + TAR_BLOCK) : undefined;
    if (type === "S" && !gnuMap) return listing;
    const start = offset + TAR_BLOCK + (gnuMap?.bytes ?? 0);
    if (!isTar(header) || !(size >= 0) || start + size > source.size) return listing;
    offset = start + roundUp(size);

    if (["L", "K", "x"].includes(type)) {
      if (size > LONGEST_HEADER) return listing;
      const body = Fields.of(await readRange(source, start, size)).text();
      if (type !== "x") long[type === "L" ? "path" : "linkpath"] = body;
      else {
        for (const [, key, value] of body.matchAll(/^\d+ ([\w.]+)=(.*)$/gm)) long[key] = value;
        // Version 0.0 of the POSIX form repeats these two keys.
        long["GNU.sparse.map"] ??= body.match(/(?<=^\d+ GNU\.sparse\.(offset|numbytes)=)\d+$/gm)?.join();
      }
      continue;
    }
    const prefix = text(257, 6) === "ustar" ? text(345, 155) : "";
    const name = normalize(long["GNU.sparse.name"] ?? long.path ?? `${prefix}/${text(0, 100)}`);
    const target = long.linkpath ?? text(157, 100);
    const file = { ...archive, name, start: archive.start + start, size };
    const hasLeadingMap = long["GNU.sparse.major"] === "1";
    const leadingMap = hasLeadingMap ? await readLeadingMap(source, start, size) : undefined;
    if (hasLeadingMap && !leadingMap) return listing;
    const numbers = (gnuMap ?? leadingMap)?.numbers ?? long["GNU.sparse.map"]?.split(",").map(Number);
    if (numbers) {
      const skipped = Math.min(size, leadingMap?.bytes ?? 0);
      listing.sparse.push({
        data: { ...file, start: file.start + skipped, size: size - skipped },
        parts: Array.from({ length: numbers.length >> 1 }, (_, n) => ({
          offset: numbers[2 * n],
          size: numbers[2 * n + 1],
        })),
        size: gnuMap
          ? numberAt(header, GnuSparse.REAL_SIZE_AT)
          : Number(long["GNU.sparse.realsize"] ?? long["GNU.sparse.size"]),
      });
    } else if (["", "0", "7"].includes(type)) listing.files.push(file);
    if (type === "1") listing.links.set(name, `/${target}`);
    if (type === "2") listing.links.set(name, target);
    long = {};
  }
}
