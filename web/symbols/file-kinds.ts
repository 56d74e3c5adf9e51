import { isArchive, isZip } from "../io/archives/archives.ts";
import { TAR_BLOCK } from "../io/archives/tar.ts";
import { readRange, startsWith } from "../io/byte-source.ts";
import type { FileRef, Host } from "../io/host.ts";
import { isCapture } from "../perf/header.ts";
import { listKindOf, textOf } from "./symbol-lists.ts";

export type InputKind =
  "capture" | "bundle" | "binary" | "archive" | "kallsyms" | "map" | "snapshot" | "other";

/** Those that help to name or follow code. */
export const BINARY_KINDS: readonly InputKind[] = ["binary", "archive", "kallsyms", "map"];

/** A bundle is a zip that begins with this member. */
export const MANIFEST_NAME = "sightline-bundle.json";
const FIRST_NAME_AT = 30;

export const isBundle = (start: Uint8Array): boolean =>
  isZip(start) && startsWith(start, MANIFEST_NAME, FIRST_NAME_AT);

/** Files are known by their content, not by their names. */
export async function kindOf(host: Pick<Host, "open">, file: FileRef): Promise<InputKind> {
  const start = await readRange(host.open(file), 0, TAR_BLOCK);
  if (isCapture(start)) return "capture";
  if (isBundle(start)) return "bundle";
  if (startsWith(start, "\x7fELF")) return "binary";
  if (/^\s*\[\s*snapshot\s*\]/im.test(textOf(start)) && !isArchive(start)) return "snapshot";
  return isArchive(start) ? "archive" : (listKindOf(start) ?? "other");
}
