// Opens a tar, a zip or a compressed file as a folder, so that a user can supply captures, binaries and
// source code without unpacking them first. A member (a file in the archive) that is stored uncompressed is
// read in place. Any other member is unpacked into a temporary file, within limits that stop a decompression
// bomb. Nothing is written under a member's name, so no path in an archive can lead outside it.
//
// A FileRef describes `size` bytes from `start` on in some file, and `platform.open` makes them readable. The
// `core` is Sightline's C++ compiled to WebAssembly, which has the decompressors for bzip2, xz and zstd.

import { formatBytes } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { Core } from "../../core/module.ts";
import { readRange, startsWith } from "../byte-source.ts";
import { folderOfFiles, normalizeWindowsOrPosixPath } from "../folders.ts";
import type { FileRef, Folder, Platform } from "../platform.ts";
import { Signature } from "../signatures.ts";
import { compressionOf, inflate } from "./compression.ts";
import { isTar, TAR_BLOCK_BYTES } from "./tar-header.ts";
import { expandSparseMember } from "./tar-sparse.ts";
import { listTar } from "./tar.ts";
import { listZip, findZipDataOffset, ZipMethod } from "./zip.ts";

// An archive may unpack to 1000 times its size, but that limit is never below 1 GB or above 200 GB.
const MAX_COMPRESSION_RATIO = 1000;
const ALWAYS_ALLOWED_BYTES = 1e9;
const MAX_UNPACKED_BYTES = 200e9;
/** The number of archives that can lie inside each other. */
const MAX_NESTING = 3;

interface Archive {
  /** A compressed file that is no tar or zip is a folder of that one file. */
  folder: Folder;
  /** Whether all of the archive could be read. If not, the folder has what came before the damage. */
  isWhole: boolean;
}

export const isZip = (start: Uint8Array): boolean => startsWith(start, Signature.ZIP);

/** `start` must have the first 512 bytes of the file. */
export const isArchive = (start: Uint8Array): boolean =>
  isTar(start) || isZip(start) || compressionOf(start) !== undefined;

/**
 * The Unpacking of the archive that each member came from. If the member is itself opened as an archive, it
 * gets its nesting and its limit from there.
 */
const unpackingByMember = new WeakMap<FileRef, Unpacking>();

/** Tells whether a file already lies inside MAX_NESTING archives, and so must not be opened as another. */
export const isNestedTooDeep = (file: FileRef): boolean =>
  (unpackingByMember.get(file)?.nesting ?? 0) >= MAX_NESTING;

/**
 * Counts the bytes that one archive unpacks to, and notes any damage. The bytes of an archive that lies
 * inside another count against the limit of the outermost archive.
 */
export class Unpacking {
  /** Becomes false when unpacking meets damaged data. */
  isWhole = true;
  /** The nesting is 1 for an archive that lies in no other. */
  readonly nesting: number;
  private readonly outer?: Unpacking;
  private readonly maxBytes: number;
  private unpackedBytes = 0;

  constructor(private readonly archive: FileRef) {
    this.outer = unpackingByMember.get(archive);
    this.nesting = (this.outer?.nesting ?? 0) + 1;
    this.maxBytes = Math.min(
      MAX_UNPACKED_BYTES,
      Math.max(ALWAYS_ALLOWED_BYTES, MAX_COMPRESSION_RATIO * archive.size),
    );
  }

  /**
   * Passes unpacked chunks on, and throws an InputError once they exceed the limit. If `chunks` throws a
   * RangeError, which signals damaged data, the generator ends without an error and clears `isWhole`.
   */
  async *withinLimit(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    try {
      for await (const chunk of chunks) {
        this.count(chunk.length);
        yield chunk;
      }
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.isWhole = false;
    }
  }

  private count(bytes: number): void {
    if (this.outer) {
      this.outer.count(bytes);
      return;
    }
    this.unpackedBytes += bytes;
    if (this.unpackedBytes <= this.maxBytes) return;
    throw new InputError(
      `${this.archive.name} unpacks to more than ${formatBytes(this.maxBytes)}, the limit for an archive of its size.`,
      "If you trust it, unpack it yourself, and open what is in it.",
    );
  }
}

/**
 * Decompresses a file into a temporary file. A file that is not compressed is returned as it is. If the data
 * is damaged, `isWhole` is false, and the result has the bytes before the damage.
 */
export async function decompress(
  platform: Platform,
  core: Core,
  file: FileRef,
  unpacking = new Unpacking(file),
): Promise<{ file: FileRef; isWhole: boolean }> {
  const source = platform.open(file);
  const compression = compressionOf(await readRange(source, 0, TAR_BLOCK_BYTES));
  if (!compression) return { file, isWhole: unpacking.isWhole };
  const name = file.name.replace(/\.(gz|xz|zst|bz2)$/i, "");
  const decompressed = await platform.writeTemporaryFile(
    name,
    unpacking.withinLimit(inflate(core, source, compression)),
  );
  return { file: decompressed, isWhole: unpacking.isWhole };
}

interface Members {
  files: FileRef[];
  /** The targets of a tar's symbolic and hard links, by the paths of the links. */
  links?: ReadonlyMap<string, string>;
  isWhole: boolean;
}

/** Leaves out the members that are encrypted, damaged or compressed by another method than deflate. */
async function readZipMembers(
  platform: Platform,
  core: Core,
  zip: FileRef,
  unpacking: Unpacking,
): Promise<Members> {
  const source = platform.open(zip);
  const entries = await listZip(source);
  const files: FileRef[] = [];
  for (const [path, entry] of entries ?? []) {
    const dataOffset = entry.encrypted ? undefined : await findZipDataOffset(source, entry);
    if (dataOffset === undefined) continue;
    const stored = {
      ...zip,
      name: normalizeWindowsOrPosixPath(path),
      start: zip.start + dataOffset,
      size: entry.compressedSize,
    };
    if (entry.compressionMethod === ZipMethod.STORED) {
      files.push(stored);
    } else if (entry.compressionMethod === ZipMethod.DEFLATED) {
      const chunks = inflate(core, platform.open(stored), "deflate-raw");
      files.push(await platform.writeTemporaryFile(stored.name, unpacking.withinLimit(chunks)));
    }
  }
  return { files, isWhole: files.length === entries?.size };
}

async function readTarMembers(platform: Platform, tar: FileRef, unpacking: Unpacking): Promise<Members> {
  const { files, sparse, links, isWhole } = await listTar(tar, platform.open(tar));
  for (const member of sparse) {
    const chunks = expandSparseMember(platform.open(member.data), member);
    files.push(await platform.writeTemporaryFile(member.data.name, unpacking.withinLimit(chunks)));
  }
  return { files, links, isWhole };
}

async function readMembers(
  platform: Platform,
  core: Core,
  archive: FileRef,
  unpacking: Unpacking,
): Promise<Members> {
  const { file } = await decompress(platform, core, archive, unpacking);
  const start = await readRange(platform.open(file), 0, TAR_BLOCK_BYTES);
  if (isTar(start)) return readTarMembers(platform, file, unpacking);
  if (isZip(start)) return readZipMembers(platform, core, file, unpacking);
  return file.size > 0 ? { files: [file], isWhole: true } : { files: [], isWhole: false };
}

/**
 * An archive often has all of its files under one top folder, whose name means nothing. This function returns
 * that name with its slash, or "" if there is no such folder.
 */
function wrappingFolder(files: FileRef[]): string {
  const firstFolder = files.at(0)?.name.match(/^[^/]*\//)?.[0] ?? "";
  return files.every(({ name }) => name.startsWith(firstFolder)) ? firstFolder : "";
}

export async function openArchive(platform: Platform, core: Core, archive: FileRef): Promise<Archive> {
  const unpacking = new Unpacking(archive);
  const { files, links, isWhole } = await readMembers(platform, core, archive, unpacking);
  for (const member of files) unpackingByMember.set(member, unpacking);
  const prefix = wrappingFolder(files);
  return {
    folder: { ...folderOfFiles(archive.name, files, links), pathOf: ({ name }) => name.slice(prefix.length) },
    isWhole: isWhole && unpacking.isWhole,
  };
}
