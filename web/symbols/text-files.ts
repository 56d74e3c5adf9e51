// Reads the text files that users supply: lists of symbols, the .ini files of trace snapshots, and source code. All
// of them are read as UTF-8, with or without a byte order mark, and with any kind of line ending.

import { readRange } from "../io/byte-source.ts";
import type { FileRef, Host } from "../io/host.ts";

export const SAVE_AS_UTF8 = "Save it as UTF-8 in an editor, or convert it with `iconv`.";

export const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);

/** Reads a whole file, or its first `maxBytes`. */
export async function readText(
  host: Pick<Host, "open">,
  file: FileRef,
  maxBytes = file.size,
): Promise<string> {
  return textOf(await readRange(host.open(file), 0, maxBytes));
}

/** Whether text has what a file in another encoding turns into: replacement characters or NULs. */
export const isGarbled = (text: string): boolean => text.includes("\ufffd") || text.includes("\0");

export const splitLines = (text: string): string[] => text.split(/\r\n|\r|\n/);
