import { type ByteSource, InputError, readRange, startsWith } from "../../perf/source.ts";
import { type Core, createInflater } from "../core.ts";
import type { FileRef, Folder, Host } from "../host.ts";
import { listedFolder } from "./folders.ts";
import { isTar, listTar, TAR_BLOCK } from "./tar.ts";

const CHUNK_BYTES = 1 << 20;

type Compression = "bzip2" | "zstd" | "gzip";

function compressionOf(start: Uint8Array): Compression | undefined {
  if (startsWith(start, "BZh")) return "bzip2";
  if (startsWith(start, "\x28\xb5\x2f\xfd")) return "zstd";
  return startsWith(start, "\x1f\x8b") ? "gzip" : undefined;
}

export function isArchive(start: Uint8Array): boolean {
  return isTar(start) || compressionOf(start) !== undefined;
}

async function* gunzip(source: ByteSource): AsyncGenerator<Uint8Array, void> {
  let offset = 0;
  const compressed = new ReadableStream<BufferSource>({
    async pull(controller) {
      if (offset >= source.size) return controller.close();
      controller.enqueue(await readRange(source, offset, CHUNK_BYTES));
      offset += CHUNK_BYTES;
    },
  });
  const reader = compressed.pipeThrough(new DecompressionStream("gzip")).getReader();
  for (;;) {
    const { value } = await reader.read().catch((error: unknown) => {
      throw error instanceof InputError ? error : new RangeError("the gzip stream is damaged");
    });
    if (!value) return;
    yield value;
  }
}

async function* inflate(
  core: Core,
  source: ByteSource,
  compression: Compression,
): AsyncGenerator<Uint8Array> {
  if (compression === "gzip") return yield* gunzip(source);
  const inflater = createInflater(core, compression);
  try {
    for (let offset = 0; offset < source.size; offset += CHUNK_BYTES) {
      yield* inflater.push(await readRange(source, offset, CHUNK_BYTES));
    }
  } finally {
    inflater.close();
  }
}

/** Opens a tarball, such as `perf archive` makes. What comes before any damage is kept. */
export async function openArchive(
  host: Host,
  core: Core,
  file: FileRef,
): Promise<{ folder: Folder; isWhole: boolean }> {
  const source = host.open(file);
  const compression = compressionOf(await readRange(source, 0, TAR_BLOCK));
  let isWhole = true;
  async function* untilDamage(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    try {
      yield* chunks;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      isWhole = false;
    }
  }
  const archive = compression
    ? await host.spool(file.name, untilDamage(inflate(core, source, compression)))
    : file;
  const listing = await listTar(archive, host.open(archive));
  return {
    folder: listedFolder(file.name, listing.files, listing.links),
    isWhole: isWhole && listing.isWhole && archive.size > 0,
  };
}
