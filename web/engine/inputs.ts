import { isCapture } from "../perf/header.ts";
import { readRange, startsWith } from "../perf/source.ts";
import { isArchive } from "./binaries/archives.ts";
import { TAR_BLOCK } from "./binaries/tar.ts";
import type { FileRef, Host } from "./host.ts";

export type InputKind = "capture" | "binary" | "archive" | "other";

/** Files are known by their content, not by their names. */
export async function kindOf(host: Pick<Host, "open">, file: FileRef): Promise<InputKind> {
  const start = await readRange(host.open(file), 0, TAR_BLOCK);
  if (isCapture(start)) return "capture";
  if (startsWith(start, "\x7fELF")) return "binary";
  return isArchive(start) ? "archive" : "other";
}
