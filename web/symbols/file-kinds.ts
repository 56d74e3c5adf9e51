// Tells what kind of file the user has supplied, so that the page, the command line and the library know what
// to do with it. The first bytes decide, because captures and binaries can have any name. The name counts
// only if the first bytes are not recognized.

import { isArchive, isZip } from "../io/archives/archives.ts";
import { TAR_BLOCK_BYTES } from "../io/archives/tar-header.ts";
import { readRange, startsWith } from "../io/byte-source.ts";
import { baseName } from "../io/folders.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import { Signature } from "../io/signatures.ts";
import { decodeText } from "../io/text-files.ts";
import { isCapture } from "../perf/header.ts";
import { symbolListKind } from "./symbol-lists.ts";

/**
 * A `capture` is a perf.data, and a `bundle` is Sightline's zip of a capture with its binaries. A `map` is a
 * JIT compiler's perf-PID.map, a `jitdump` is its jit-PID.dump, and a `snapshot` is the snapshot.ini of one
 * of Arm's trace snapshots.
 */
export type InputKind =
  "capture" | "bundle" | "binary" | "archive" | "kallsyms" | "map" | "jitdump" | "snapshot" | "other";

/** The kinds of file that can supply code or the names of functions. */
export const BINARY_KINDS: readonly InputKind[] = ["binary", "archive", "kallsyms", "map", "jitdump"];

/** A bundle is a zip whose first member has this name. */
export const MANIFEST_NAME = "sightline-bundle.json";
/** The offset of the file name in a zip's local file header. */
const ZIP_FILE_NAME_OFFSET = 30;
const SNAPSHOT_SECTION = /^\s*\[\s*snapshot\s*\]/im;

export function isBundle(firstBytes: Uint8Array): boolean {
  return isZip(firstBytes) && startsWith(firstBytes, MANIFEST_NAME, ZIP_FILE_NAME_OFFSET);
}

/**
 * Recognizes a text file whose first bytes do not tell its kind, because it begins with a title or a long
 * comment, is empty, or is in the wrong encoding. The file then still reaches its parser, which skips the
 * title or says what is wrong.
 */
function kindByUsualName(name: string): InputKind {
  if (/^kallsyms(\.txt)?$/i.test(name)) return "kallsyms";
  if (/^perf-\d+\.map$/i.test(name)) return "map";
  if (/^jit-\d+\.dump$/i.test(name)) return "jitdump";
  if (/^snapshot\.ini$/i.test(name)) return "snapshot";
  return "other";
}

export async function detectInputKind(platform: Pick<Platform, "open">, file: FileRef): Promise<InputKind> {
  const firstBytes = await readRange(platform.open(file), 0, TAR_BLOCK_BYTES);
  if (isCapture(firstBytes)) return "capture";
  if (isBundle(firstBytes)) return "bundle";
  if (startsWith(firstBytes, Signature.ELF)) return "binary";
  if (startsWith(firstBytes, Signature.JITDUMP)) return "jitdump";
  if (isArchive(firstBytes)) return "archive";
  const text = decodeText(firstBytes);
  if (SNAPSHOT_SECTION.test(text)) return "snapshot";
  return symbolListKind(text) ?? kindByUsualName(baseName(file.name));
}
