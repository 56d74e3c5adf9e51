import { isCapture } from "../perf/header.ts";
import { readRange, startsWith } from "../perf/source.ts";
import { isArchive } from "./binaries/archives.ts";
import { TAR_BLOCK } from "./binaries/tar.ts";
import type { FileRef, Host } from "./host.ts";

export type InputKind = "capture" | "bundle" | "binary" | "archive" | "other";

/** A bundle is a zip that begins with this member. */
export const MANIFEST_NAME = "sightline-bundle.json";
const FIRST_NAME_AT = 30;

export const isZip = (start: Uint8Array): boolean => startsWith(start, "PK\x03\x04");
export const isBundle = (start: Uint8Array): boolean =>
  isZip(start) && startsWith(start, MANIFEST_NAME, FIRST_NAME_AT);

/** Files are known by their content, not by their names. */
export async function kindOf(host: Pick<Host, "open">, file: FileRef): Promise<InputKind> {
  const start = await readRange(host.open(file), 0, TAR_BLOCK);
  if (isCapture(start)) return "capture";
  if (isBundle(start)) return "bundle";
  if (startsWith(start, "\x7fELF")) return "binary";
  return isArchive(start) ? "archive" : "other";
}
