// Lists the members (files and links) of a POSIX or GNU tar by their offsets, so that archives.ts can present
// the tar as a folder. It understands long names, extended (pax) headers and sparse files. Only the headers
// are read, so a perf.data of many gigabytes can then be read in place, even from a web server. No library is
// used, because the tar libraries on npm cannot seek: tar-stream and modern-tar stream through every member's
// bytes, and nanotar and tarjs need the whole archive in memory.

import type { Extent } from "../../base/interval.ts";
import { type ByteSource, readRange } from "../byte-source.ts";
import { FieldReader } from "../fields.ts";
import { normalizePath } from "../folders.ts";
import type { FileRef } from "../platform.ts";
import {
  isTar,
  MAX_METADATA_BYTES,
  parseTarHeader,
  roundUpToBlocks,
  TAR_BLOCK_BYTES,
  type TarHeader,
} from "./tar-header.ts";
import {
  pairUp,
  readLeadingMap,
  readOldGnuMap,
  readOldGnuRealSize,
  type SparseMap,
  type SparseMember,
} from "./tar-sparse.ts";

interface TarListing {
  /** The regular files, each a range of the archive. */
  files: FileRef[];
  /** The files that are stored without their runs of zeros, and must be expanded before they can be read. */
  sparse: SparseMember[];
  /** The targets of symbolic and hard links, by the paths of the links. */
  links: Map<string, string>;
  /** Whether the listing reached the end of the archive, and did not stop at damage. */
  isWhole: boolean;
}

/** The values of `typeflag`, with the names of GNU tar's tar.h. */
const AREGTYPE = "";
const REGTYPE = "0";
const LNKTYPE = "1";
const SYMTYPE = "2";
const CONTTYPE = "7";
const XHDTYPE = "x";
const GNUTYPE_LONGLINK = "K";
const GNUTYPE_LONGNAME = "L";
const GNUTYPE_SPARSE = "S";

const REGULAR_TYPES = [AREGTYPE, REGTYPE, CONTTYPE];
/** An entry of one of these types is no member. Its data describes the member that follows. */
const EXTENSION_TYPES = [XHDTYPE, GNUTYPE_LONGLINK, GNUTYPE_LONGNAME];

/** A record of a pax header is a line "LENGTH KEY=VALUE". */
const PAX_RECORD = /^\d+ ([\w.]+)=(.*)$/gm;
/**
 * In GNU's sparse format 0.0, the map of a sparse file's stored parts consists of many records with these two
 * keys.
 */
const REPEATED_SPARSE_VALUE = /(?<=^\d+ GNU\.sparse\.(offset|numbytes)=)\d+$/gm;

/** The values that override the next member's header, by their pax keywords. */
type Overrides = Record<string, string | undefined>;

/** A header block and the data after it. An entry is either a member or one of the EXTENSION_TYPES. */
interface Entry {
  headerBlock: Uint8Array;
  header: TarHeader;
  data: Extent;
  /** Only an entry of type GNUTYPE_SPARSE has this map. */
  oldGnuMap?: SparseMap;
}

/**
 * Reads the entry whose header block ends at `headerEnd`. Returns undefined if the entry is damaged or cut
 * short.
 */
async function readEntry(
  source: ByteSource,
  headerBlock: Uint8Array,
  headerEnd: number,
  overrides: Overrides,
): Promise<Entry | undefined> {
  if (!isTar(headerBlock)) return undefined;
  const header = parseTarHeader(headerBlock);
  let oldGnuMap: SparseMap | undefined;
  if (header.typeflag === GNUTYPE_SPARSE) {
    oldGnuMap = await readOldGnuMap(source, headerBlock, headerEnd);
    if (!oldGnuMap) return undefined;
  }
  const offset = headerEnd + (oldGnuMap?.storedBytes ?? 0);
  const size = overrides.size ? Number(overrides.size) : header.size;
  const isInArchive = size >= 0 && offset + size <= source.size;
  return isInArchive ? { headerBlock, header, data: { offset, size }, oldGnuMap } : undefined;
}

/** Adds what a long name or a pax header says to `overrides`. Returns false if the entry is too long. */
async function addOverrides(
  source: ByteSource,
  { header, data }: Entry,
  overrides: Overrides,
): Promise<boolean> {
  if (data.size > MAX_METADATA_BYTES) return false;
  const text = FieldReader.of(await readRange(source, data.offset, data.size)).text();
  if (header.typeflag === GNUTYPE_LONGNAME) {
    overrides.path = text;
  } else if (header.typeflag === GNUTYPE_LONGLINK) {
    overrides.linkpath = text;
  } else {
    for (const [, key, value] of text.matchAll(PAX_RECORD)) overrides[key] = value;
    // This turns a map of format 0.0 into the list with commas that format 0.1 has.
    overrides["GNU.sparse.map"] ??= text.match(REPEATED_SPARSE_VALUE)?.join();
  }
  return true;
}

/**
 * Adds a file or a link to `listing`, and ignores any other member. Returns false if the member is damaged.
 */
async function addMember(
  archive: FileRef,
  source: ByteSource,
  entry: Entry,
  overrides: Overrides,
  listing: TarListing,
): Promise<boolean> {
  const { headerBlock, header, data, oldGnuMap } = entry;
  const name = normalizePath(overrides["GNU.sparse.name"] ?? overrides.path ?? header.path);
  const file = { ...archive, name, start: archive.start + data.offset, size: data.size };

  let leadingMap: SparseMap | undefined;
  if (overrides["GNU.sparse.major"] === "1") {
    leadingMap = await readLeadingMap(source, data);
    if (!leadingMap) return false;
  }
  // A sparse member has its map in one of three forms: in the header (old GNU), at the start of its data (pax
  // 1.0), or in its pax header (pax 0.0 and 0.1). Any other member has no `parts`.
  const paxMap = overrides["GNU.sparse.map"]?.split(",").map(Number);
  const parts = (oldGnuMap ?? leadingMap)?.parts ?? (paxMap && pairUp(paxMap));
  if (parts) {
    const mapBytes = Math.min(data.size, leadingMap?.storedBytes ?? 0);
    const paxRealSize = overrides["GNU.sparse.realsize"] ?? overrides["GNU.sparse.size"];
    listing.sparse.push({
      data: { ...file, start: file.start + mapBytes, size: data.size - mapBytes },
      parts,
      size: oldGnuMap ? readOldGnuRealSize(headerBlock) : Number(paxRealSize),
    });
  } else if (REGULAR_TYPES.includes(header.typeflag)) {
    listing.files.push(file);
  }

  // The target of a hard link is relative to the root of the archive, and the target of a symbolic link to
  // the folder that holds the link.
  const target = overrides.linkpath ?? header.linkname;
  if (header.typeflag === LNKTYPE) listing.links.set(name, `/${target}`);
  if (header.typeflag === SYMTYPE) listing.links.set(name, target);
  return true;
}

/** `source` has the bytes of `archive`. At damage, the listing ends with the members that came before. */
export async function listTar(archive: FileRef, source: ByteSource): Promise<TarListing> {
  const listing: TarListing = { files: [], sparse: [], links: new Map(), isWhole: false };
  let overrides: Overrides = {};
  let offset = 0;
  while (true) {
    const headerBlock = await readRange(source, offset, TAR_BLOCK_BYTES);
    const isEndOfArchive = headerBlock.every((byte) => byte === 0);
    if (isEndOfArchive) return { ...listing, isWhole: true };
    const entry = await readEntry(source, headerBlock, offset + TAR_BLOCK_BYTES, overrides);
    if (!entry) return listing;

    if (EXTENSION_TYPES.includes(entry.header.typeflag)) {
      if (!(await addOverrides(source, entry, overrides))) return listing;
    } else {
      if (!(await addMember(archive, source, entry, overrides, listing))) return listing;
      overrides = {};
    }
    offset = entry.data.offset + roundUpToBlocks(entry.data.size);
  }
}
