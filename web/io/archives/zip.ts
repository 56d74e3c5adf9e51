// Lists and writes zip archives with the library zip.js. It serves the zips that users supply, Android's
// APKs, and bundles, which are Sightline's own zips of a perf.data with its binaries. A member is a file in a
// zip. Bundles store their members uncompressed, so that a member can be read in place by ranges.

import type { FileEntry } from "@zip.js/zip.js";
import { InputError } from "../../base/input-error.ts";
import { type ByteSource, readRange, startsWith } from "../byte-source.ts";
import { FieldReader } from "../fields.ts";
import { Signature } from "../signatures.ts";
import type * as ZipLibrary from "./zip-library.ts";

// The fixed part of a "local file header" (PKWARE's APPNOTE.TXT) ends in the lengths of the name and of the
// extra field.
const LOCAL_HEADER_BYTES = 30;
const NAME_LENGTH_OFFSET = 26;

/**
 * Level 0 stores without compressing. The date is fixed, so that the same contents always make the same
 * bytes.
 */
const WRITER_OPTIONS = { level: 0, lastModDate: new Date(2000, 0, 1), extendedTimestamp: false };

/** The compression methods of the zip specification, PKWARE's APPNOTE.TXT. */
export const ZipMethod = { STORED: 0, DEFLATED: 8 } as const;

export type ZipMember = [name: string, source: ByteSource];

/**
 * The library is loaded on demand, because it is as large as the rest of the code that analyzes captures, and
 * most runs open no zip.
 */
const loadLibrary = (): Promise<typeof ZipLibrary> => import("./zip-library.ts");

/**
 * Hands the bytes of a new zip to `write`. `onRead` is called with the size of each chunk that is read from a
 * member, and can throw to stop the writing.
 */
export async function writeZip(
  members: Iterable<ZipMember>,
  write: (bytes: Uint8Array) => Promise<void>,
  onRead: (size: number) => void,
): Promise<void> {
  const { SourceReader, ZipWriter } = await loadLibrary();
  const zip = new ZipWriter(new WritableStream<Uint8Array>({ write }), WRITER_OPTIONS);
  for (const [name, source] of members) await zip.add(name, new SourceReader(source, onRead));
  await zip.close();
}

/**
 * An InputError is a failure to read the file, and is passed on. Any other error means that the zip is
 * damaged.
 */
function rethrowReadFailure(error: unknown): void {
  if (error instanceof InputError) throw error;
}

/** Returns the files of a zip by their paths, or undefined if its directory is damaged. */
export async function listZip(source: ByteSource): Promise<Map<string, FileEntry> | undefined> {
  const { SourceReader, ZipReader } = await loadLibrary();
  const entries = await new ZipReader(new SourceReader(source)).getEntries().catch(rethrowReadFailure);
  if (!entries) return undefined;
  const files = new Map<string, FileEntry>();
  for (const entry of entries) {
    if (!entry.directory) files.set(entry.filename, entry);
  }
  return files;
}

/**
 * Returns the offset of a member's stored bytes, or undefined if its header is damaged or its bytes are cut
 * short.
 */
export async function findZipDataOffset(source: ByteSource, entry: FileEntry): Promise<number | undefined> {
  const header = await readRange(source, entry.offset, LOCAL_HEADER_BYTES);
  if (header.length < LOCAL_HEADER_BYTES || !startsWith(header, Signature.ZIP)) return undefined;
  const lengths = FieldReader.of(header.subarray(NAME_LENGTH_OFFSET));
  const nameLength = lengths.u16();
  const extraFieldLength = lengths.u16();
  const start = entry.offset + LOCAL_HEADER_BYTES + nameLength + extraFieldLength;
  return start + entry.compressedSize <= source.size ? start : undefined;
}

/** Reads the whole member, and tells whether it has the CRC that the zip states. */
export async function matchesChecksum(entry: FileEntry): Promise<boolean> {
  try {
    await entry.getData(new WritableStream(), { checkSignature: true });
    return true;
  } catch (error) {
    rethrowReadFailure(error);
    return false;
  }
}
