// Reads the text files that users supply: lists of symbols, the .ini files of trace snapshots, and source code. They
// can have any kind of line ending. They are UTF-8, unless a byte order mark says that they are UTF-16, which is what
// a redirection in Windows PowerShell writes.

import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { readRange } from "./byte-source.ts";
import type { FileRef, Host } from "./host.ts";

export const SAVE_AS_UTF8 = "Save it as UTF-8 in an editor, or convert it with `iconv`.";

/** This is the "decode" algorithm of the WHATWG Encoding Standard, which `TextDecoder` does not offer. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** Reads a whole file, or its first `maxBytes`. */
export async function readText(
  host: Pick<Host, "open">,
  file: FileRef,
  maxBytes = file.size,
): Promise<string> {
  return decodeText(await readRange(host.open(file), 0, maxBytes));
}

/** Whether text has what a file in another encoding turns into: replacement characters or NULs. */
export const isGarbled = (text: string): boolean => text.includes("\ufffd") || text.includes("\0");

export const splitLines = (text: string): string[] => text.split(/\r\n|\r|\n/);
