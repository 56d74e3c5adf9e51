/** Finds the host name where a Redaction cannot overwrite it. An anonymous bundle is then refused. */
import { formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { loadCore } from "../../core/module.ts";
import { Unpacking } from "../../io/archives/archives.ts";
import { compressionOf, inflate } from "../../io/archives/compression.ts";
import { chunksOf, readRange } from "../../io/byte-source.ts";
import type { FileRef, Host } from "../../io/host.ts";
import { ElfFiles } from "../../symbols/elf-files.ts";
import { textOf } from "../../symbols/text-files.ts";
import { blanked, type Redaction } from "./redaction.ts";
import type { SharedCapture } from "./shared-capture.ts";

const MAGIC_BYTES = 8;

async function isInCompressedSections(host: Host, redaction: Redaction, file: FileRef): Promise<boolean> {
  const core = await loadCore(host.module);
  const elf = await new ElfFiles(host, core).identify(file);
  const unpacking = new Unpacking(file);
  for (const { offset, size } of [...(elf?.compressed ?? []), ...(elf?.debugData ? [elf.debugData] : [])]) {
    const section = host.open({ ...file, start: file.start + offset, size });
    const compression = compressionOf(await readRange(section, 0, MAGIC_BYTES)) ?? "deflate";
    if (await redaction.isInBytes(unpacking.bounded(inflate(core, section, compression)))) return true;
  }
  return false;
}

/** Trace is no text, and is not searched. */
async function isInRecords(redaction: Redaction, { source, recording }: SharedCapture): Promise<boolean> {
  const names = [...recording.images.map(({ path }) => path), ...recording.names.values()];
  if (names.some((name) => redaction.isIn(name))) return true;
  const records = blanked(source, recording.privateExtents);
  const trace = recording.segments.toSorted((a, b) => a.offset - b.offset);
  let from = 0;
  for (const { offset, size } of [...trace, { offset: source.size, size: 0 }]) {
    if (await redaction.isInBytes(chunksOf(records, from, offset))) return true;
    from = Math.max(from, offset + size);
  }
  return false;
}

export async function refuseIfNameRemains(
  host: Host,
  redaction: Redaction,
  capture: SharedCapture,
  { binaries, sources }: Record<"binaries" | "sources", FileRef[]>,
): Promise<void> {
  const places: string[] = [];
  if (redaction.isShort && (await isInRecords(redaction, capture)))
    places.push("the capture's paths or thread names");
  for (const file of binaries) {
    if (redaction.isShort && (await redaction.isInBytes(chunksOf(host.open(file))))) places.push(file.name);
    else if (await isInCompressedSections(host, redaction, file))
      places.push(`the compressed debug data of ${file.name}`);
  }
  for (const file of sources) {
    const redacted = await readRange(redaction.textFile("", host.open(file)), 0, file.size);
    if (redaction.isIn(textOf(redacted))) places.push(`${file.name}, which is UTF-16`);
  }
  redaction.changed.clear();
  if (!places.length) return;
  throw new InputError(
    `The host name cannot be removed from ${formatList(places, 5)}.`,
    redaction.isShort
      ? "So short a name cannot be told from code and data. Share the bundle with the name, or make it without those files."
      : "Unpack debug data with `objcopy --decompress-debug-sections`, save sources as UTF-8, or leave those files out.",
  );
}
