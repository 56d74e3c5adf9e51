/** The debug file that a binary names, or carries inside itself. */
import { decompress } from "../io/archives/archives.ts";
import { chunksOf, readRange } from "../io/byte-source.ts";
import { Fields } from "../io/fields.ts";
import type { FileRef, Host } from "../io/host.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import type { ElfFile } from "./elf-files.ts";

const LONGEST_LINK = 4096;

async function crc32(host: Host, file: FileRef): Promise<number> {
  const table = Int32Array.from({ length: 256 }, (_, byte) => {
    for (let bit = 0; bit < 8; bit++) byte = (byte >>> 1) ^ (byte & 1 ? 0xedb88320 : 0);
    return byte;
  });
  let crc = -1;
  for await (const chunk of chunksOf(host.open(file)))
    for (const byte of chunk) crc = table[(crc ^ byte) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}

/** `.gnu_debuglink` has a file's name and, at its end, its checksum. */
async function linkedFile(
  resolver: BinaryResolver,
  image: Image,
  { file, debugLink, buildId }: ElfFile,
): Promise<ElfFile | undefined> {
  if (!debugLink || debugLink.size < 8) return undefined;
  const link = await readRange(
    resolver.host.open(file),
    debugLink.offset,
    Math.min(debugLink.size, LONGEST_LINK),
  );
  if (link.length < 8) return undefined;
  const held = await Promise.all(
    resolver.places.given.map(async (folder) => (await folder.heldFor?.(image))?.files ?? []),
  );
  for (const other of [...(await resolver.places.named(Fields.of(link).text())), ...held.flat()]) {
    const elf = await resolver.elves.identify(other);
    if (!elf?.hasSymtab || elf.isTruncated || other === file) continue;
    const sum = (): Promise<number> => resolver.once(other, ["sum"], () => crc32(resolver.host, other));
    if (buildId ? elf.buildId === buildId : (await sum()) === Fields.of(link.subarray(-4)).u32()) return elf;
  }
  return undefined;
}

/** MiniDebugInfo: the symbols that are not dynamic, as an ELF file in xz. */
async function innerFile(
  resolver: BinaryResolver,
  { file, debugData }: ElfFile,
): Promise<ElfFile | undefined> {
  if (!debugData || debugData.offset + debugData.size > file.size) return undefined;
  const packed = { ...file, start: file.start + debugData.offset, size: debugData.size };
  const inner = await resolver.once(file, ["inner"], () => decompress(resolver.host, resolver.core, packed));
  return inner.isWhole ? resolver.elves.identify(inner.file) : undefined;
}

export async function debugFileOf(
  resolver: BinaryResolver,
  image: Image,
  binary: ElfFile,
): Promise<ElfFile | undefined> {
  if (binary.hasSymtab && binary.hasDwarf) return undefined;
  return (
    (await linkedFile(resolver, image, binary)) ??
    (binary.hasSymtab ? undefined : innerFile(resolver, binary))
  );
}
