/** The debug file that a binary names, or carries inside itself. */
import { Fields } from "../../perf/fields.ts";
import { chunksOf, readRange } from "../../perf/source.ts";
import type { Image } from "../../perf/tasks.ts";
import type { FileRef, Host } from "../host.ts";
import { decompress } from "./archives.ts";
import type { ElfFile } from "./elf-files.ts";
import type { Workshop } from "./workshop.ts";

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
  shop: Workshop,
  image: Image,
  { file, debugLink, buildId }: ElfFile,
): Promise<ElfFile | undefined> {
  if (!debugLink || debugLink.size < 8) return undefined;
  const link = await readRange(
    shop.host.open(file),
    debugLink.offset,
    Math.min(debugLink.size, LONGEST_LINK),
  );
  if (link.length < 8) return undefined;
  const held = await Promise.all(
    shop.places.given.map(async (folder) => (await folder.heldFor?.(image))?.files ?? []),
  );
  for (const other of [...(await shop.places.named(Fields.of(link).text())), ...held.flat()]) {
    const elf = await shop.elves.identify(other);
    if (!elf?.hasSymtab || elf.isTruncated || other === file) continue;
    const sum = (): Promise<number> => shop.once(other, ["sum"], () => crc32(shop.host, other));
    if (buildId ? elf.buildId === buildId : (await sum()) === Fields.of(link.subarray(-4)).u32()) return elf;
  }
  return undefined;
}

/** MiniDebugInfo: the symbols that are not dynamic, as an ELF file in xz. */
async function innerFile(shop: Workshop, { file, debugData }: ElfFile): Promise<ElfFile | undefined> {
  if (!debugData || debugData.offset + debugData.size > file.size) return undefined;
  const packed = { ...file, start: file.start + debugData.offset, size: debugData.size };
  const inner = await shop.once(file, ["inner"], () => decompress(shop.host, shop.core, packed));
  return inner.isWhole ? shop.elves.identify(inner.file) : undefined;
}

export async function debugFileOf(
  shop: Workshop,
  image: Image,
  binary: ElfFile,
): Promise<ElfFile | undefined> {
  if (binary.hasSymtab && binary.hasDwarf) return undefined;
  return (await linkedFile(shop, image, binary)) ?? (binary.hasSymtab ? undefined : innerFile(shop, binary));
}
