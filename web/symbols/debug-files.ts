// Finds the debug file that a stripped binary names in its `.gnu_debuglink` section, or carries in its
// `.gnu_debugdata` section. The second form is known as MiniDebugInfo. finder.ts calls this file when its
// search by build ID has found no debug file.
//
// An image is a binary or anonymous region that the capture mapped. The resolver holds what all steps of the
// search for binaries share, such as the folders to search.

import { decompress } from "../io/archives/archives.ts";
import { readChunks, readRange } from "../io/byte-source.ts";
import { FieldReader } from "../io/fields.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import type { ElfFile } from "./elf-files.ts";

const CRC_BYTES = 4;
/** A `.gnu_debuglink` has at least a name that is padded to four bytes, and the CRC. */
const MIN_DEBUG_LINK_BYTES = 4 + CRC_BYTES;
const MAX_DEBUG_LINK_BYTES = 4096;
/** The polynomial of the CRC-32 of IEEE 802.3, with its bits reversed. */
const CRC32_POLYNOMIAL = 0xedb88320;

function crc32TableEntry(byte: number): number {
  let remainder = byte;
  for (let bit = 0; bit < 8; bit++) remainder = (remainder >>> 1) ^ (remainder & 1 ? CRC32_POLYNOMIAL : 0);
  return remainder;
}

async function crc32(platform: Platform, file: FileRef): Promise<number> {
  const table = Int32Array.from({ length: 256 }, (_, byte) => crc32TableEntry(byte));
  let crc = -1;
  for await (const chunk of readChunks(platform.open(file))) {
    for (const byte of chunk) crc = table[(crc ^ byte) & 0xff] ^ (crc >>> 8);
  }
  return ~crc >>> 0;
}

/** Reads the name and the checksum of the debug file from a binary's `.gnu_debuglink`. */
async function readDebugLink(
  platform: Platform,
  { file, debugLink }: ElfFile,
): Promise<{ name: string; crc: number } | undefined> {
  if (!debugLink || debugLink.size < MIN_DEBUG_LINK_BYTES) return undefined;
  const bytes = await readRange(
    platform.open(file),
    debugLink.offset,
    Math.min(debugLink.size, MAX_DEBUG_LINK_BYTES),
  );
  if (bytes.length < MIN_DEBUG_LINK_BYTES) return undefined;
  return { name: FieldReader.of(bytes).text(), crc: FieldReader.of(bytes.subarray(-CRC_BYTES)).u32() };
}

/**
 * Finds the debug file that `.gnu_debuglink` names. That file must have the binary's build ID or, if the
 * binary has none, the CRC that the section states.
 */
async function findLinkedFile(
  resolver: BinaryResolver,
  image: Image,
  binary: ElfFile,
): Promise<ElfFile | undefined> {
  const link = await readDebugLink(resolver.platform, binary);
  if (!link) return undefined;
  // A bundle, our zip of a capture with its binaries, lists each image's files, so the listed files are tried
  // whatever their names.
  const bundled = await Promise.all(
    resolver.searchPath.userFolders.map(async (folder) => (await folder.filesForImage?.(image))?.files ?? []),
  );
  const named = await resolver.searchPath.filesNamed(link.name);
  for (const file of [...named, ...bundled.flat()]) {
    const elf = await resolver.elfFiles.identify(file);
    if (!elf?.hasSymtab || elf.isTruncated || file === binary.file) continue;
    const isMatch = binary.buildId
      ? elf.buildId === binary.buildId
      : link.crc === (await resolver.memoize(file, ["crc32"], () => crc32(resolver.platform, file)));
    if (isMatch) return elf;
  }
  return undefined;
}

/** MiniDebugInfo is an xz-compressed ELF file with the symbols that the dynamic symbol table lacks. */
async function unpackMiniDebugInfo(
  resolver: BinaryResolver,
  { file, debugData }: ElfFile,
): Promise<ElfFile | undefined> {
  if (!debugData || debugData.offset + debugData.size > file.size) return undefined;
  const section = { ...file, start: file.start + debugData.offset, size: debugData.size };
  const unpacked = await resolver.memoize(file, ["MiniDebugInfo"], () =>
    decompress(resolver.platform, resolver.core, section),
  );
  return unpacked.isWhole ? resolver.elfFiles.identify(unpacked.file) : undefined;
}

/** Returns undefined if no debug file is found, or if the binary needs none. */
export async function findDebugFile(
  resolver: BinaryResolver,
  image: Image,
  binary: ElfFile,
): Promise<ElfFile | undefined> {
  if (binary.hasSymtab && binary.hasDwarf) return undefined;
  const linked = await findLinkedFile(resolver, image, binary);
  if (linked || binary.hasSymtab) return linked;
  return unpackMiniDebugInfo(resolver, binary);
}
