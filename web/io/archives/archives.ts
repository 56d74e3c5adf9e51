import { formatBytes } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { createInflater } from "../../core/inflater.ts";
import type { Core } from "../../core/module.ts";
import { type ByteSource, readRange, startsWith } from "../byte-source.ts";
import { listedFolder, normalize } from "../folders.ts";
import type { FileRef, Folder, Host } from "../host.ts";
import { isTar, listTar, TAR_BLOCK, withHoles } from "./tar.ts";
import { listZip, startOf } from "./zip.ts";

const CHUNK_BYTES = 1 << 20;
/** An archive unpacks to at most the larger of so many bytes and so many times its size, and never beyond the last. */
const [FREE_BYTES, MAX_TIMES, MAX_BYTES] = [1e9, 1000, 200e9];
/** Archives inside each other. */
const MAX_NESTED = 3;
const [STORED, DEFLATED] = [0, 8];

type Compression = "bzip2" | "zstd" | "xz" | "gzip" | "deflate" | "deflate-raw";

const MAGICS: [string, Compression][] = [
  ["BZh", "bzip2"],
  ["\x28\xb5\x2f\xfd", "zstd"],
  ["\xfd7zXZ\0", "xz"],
  ["\x1f\x8b", "gzip"],
];

export const compressionOf = (start: Uint8Array): Compression | undefined =>
  MAGICS.find(([magic]) => startsWith(start, magic))?.[1];

export const isZip = (start: Uint8Array): boolean => startsWith(start, "PK\x03\x04");
export const isArchive = (start: Uint8Array): boolean =>
  isTar(start) || isZip(start) || compressionOf(start) !== undefined;

async function* inflateNatively(
  source: ByteSource,
  format: CompressionFormat,
): AsyncGenerator<Uint8Array, void> {
  let offset = 0;
  const compressed = new ReadableStream<BufferSource>({
    async pull(controller) {
      if (offset >= source.size) return controller.close();
      controller.enqueue(await readRange(source, offset, CHUNK_BYTES));
      offset += CHUNK_BYTES;
    },
  });
  const reader = compressed.pipeThrough(new DecompressionStream(format)).getReader();
  for (;;) {
    const { value } = await reader.read().catch((error: unknown) => {
      throw error instanceof InputError ? error : new RangeError("the stream is damaged");
    });
    if (!value) return;
    yield value;
  }
}

export async function* inflate(
  core: Core,
  source: ByteSource,
  compression: Compression,
): AsyncGenerator<Uint8Array> {
  if (compression === "gzip" || compression === "deflate" || compression === "deflate-raw")
    return yield* inflateNatively(source, compression);
  const inflater = createInflater(core, compression);
  try {
    for (let offset = 0; offset < source.size; offset += CHUNK_BYTES) {
      yield* inflater.push(await readRange(source, offset, CHUNK_BYTES));
    }
  } finally {
    inflater.close();
  }
}

/** For each member of an opened archive, the unpacking that it came from. */
const origins = new WeakMap<FileRef, Unpacking>();

/** Whether a file lies inside so many archives that it is not opened as another. */
export const isTooDeep = (file: FileRef): boolean => (origins.get(file)?.nesting ?? 0) >= MAX_NESTED;

/** Counts what one archive unpacks to, and whether all of it could be read. An archive inside another shares its limit. */
export class Unpacking {
  isWhole = true;
  /** It is 1 for an archive that lies in no other. */
  readonly nesting: number;
  private readonly outer?: Unpacking;
  private readonly limit: number;
  private size = 0;

  constructor(private readonly archive: FileRef) {
    this.outer = origins.get(archive);
    this.nesting = (this.outer?.nesting ?? 0) + 1;
    this.limit = Math.min(MAX_BYTES, Math.max(FREE_BYTES, MAX_TIMES * archive.size));
  }

  /** What comes before any damage is kept. */
  async *bounded(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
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
    if (this.outer) return this.outer.count(bytes);
    this.size += bytes;
    if (this.size <= this.limit) return;
    throw new InputError(
      `${this.archive.name} unpacks to more than ${formatBytes(this.limit)}, the limit for an archive of its size.`,
      "If you trust it, unpack it yourself, and open what is in it.",
    );
  }
}

/** A file that is not compressed comes back as it is. */
export async function decompress(
  host: Host,
  core: Core,
  file: FileRef,
  unpacking = new Unpacking(file),
): Promise<{ file: FileRef; isWhole: boolean }> {
  const source = host.open(file);
  const compression = compressionOf(await readRange(source, 0, TAR_BLOCK));
  const name = file.name.replace(/\.(gz|xz|zst|bz2)$/i, "");
  const plain = compression
    ? await host.spool(name, unpacking.bounded(inflate(core, source, compression)))
    : file;
  return { file: plain, isWhole: unpacking.isWhole };
}

async function unzip(host: Host, core: Core, zip: FileRef, unpacking: Unpacking): Promise<FileRef[]> {
  const source = host.open(zip);
  const entries = await listZip(source);
  const files: FileRef[] = [];
  for (const [path, entry] of entries ?? []) {
    const start = entry.encrypted ? undefined : await startOf(source, entry);
    const file = {
      ...zip,
      name: normalize(path.replaceAll("\\", "/")),
      start: zip.start + (start ?? 0),
      size: entry.compressedSize,
    };
    if (start !== undefined && entry.compressionMethod === STORED) files.push(file);
    else if (start !== undefined && entry.compressionMethod === DEFLATED)
      files.push(
        await host.spool(file.name, unpacking.bounded(inflate(core, host.open(file), "deflate-raw"))),
      );
  }
  unpacking.isWhole &&= files.length === entries?.size;
  return files;
}

export interface Archive {
  /** A compressed file that is no tarball is a folder of that one file. */
  folder: Folder;
  isWhole: boolean;
}

/** An archive often has one folder around all of its files, which can have any name. */
function archiveFolder(archive: FileRef, files: FileRef[], links?: ReadonlyMap<string, string>): Folder {
  const top = files.at(0)?.name.match(/^[^/]*\//)?.[0] ?? "";
  const isWrapped = files.every(({ name }) => name.startsWith(top));
  return {
    ...listedFolder(archive.name, files, links),
    pathOf: ({ name }) => name.slice(isWrapped ? top.length : 0),
  };
}

/** Nothing is written under a member's name, so no path can lead outside. */
export async function openArchive(host: Host, core: Core, archive: FileRef): Promise<Archive> {
  const unpacking = new Unpacking(archive);
  const opened = await unpackArchive(host, core, archive, unpacking);
  for (const member of await opened.folder.list()) origins.set(member, unpacking);
  return opened;
}

async function unpackArchive(
  host: Host,
  core: Core,
  archive: FileRef,
  unpacking: Unpacking,
): Promise<Archive> {
  const { file } = await decompress(host, core, archive, unpacking);
  const start = await readRange(host.open(file), 0, TAR_BLOCK);
  if (isTar(start)) {
    const { files, sparse, links, isWhole } = await listTar(file, host.open(file));
    for (const member of sparse)
      files.push(
        await host.spool(member.data.name, unpacking.bounded(withHoles(host.open(member.data), member))),
      );
    return { folder: archiveFolder(archive, files, links), isWhole: unpacking.isWhole && isWhole };
  }
  const files = isZip(start) ? await unzip(host, core, file, unpacking) : file.size ? [file] : [];
  return { folder: archiveFolder(archive, files), isWhole: unpacking.isWhole && file.size > 0 };
}
