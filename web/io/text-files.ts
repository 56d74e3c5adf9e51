// Reads the text files that users supply: lists of symbols, the .ini files that Arm's debuggers save with
// trace, and source code. The files can have any kind of line ending. They are UTF-8, unless a byte order
// mark says that they are UTF-16, which is what a redirection in Windows PowerShell writes.

import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { readRange } from "./byte-source.ts";
import type { FileRef, Platform } from "./platform.ts";

/** The advice that an error gives for a file whose text is garbled. */
export const ENCODING_ADVICE = "Save it as UTF-8 in an editor, or convert it with `iconv`.";

/**
 * Decodes UTF-8, or UTF-16 if a byte order mark says so. This is the "decode" algorithm of the WHATWG
 * Encoding Standard. `TextDecoder` does not offer it, because it never lets the mark choose the encoding.
 */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes);

/** Reads a whole file, or its first `maxBytes`. */
export async function readText(
  platform: Pick<Platform, "open">,
  file: FileRef,
  maxBytes = file.size,
): Promise<string> {
  return decodeText(await readRange(platform.open(file), 0, maxBytes));
}

/**
 * Tells whether text seems to have been decoded with the wrong encoding: it has replacement characters or
 * NULs.
 */
export const isGarbled = (text: string): boolean => text.includes("\ufffd") || text.includes("\0");

export const splitLines = (text: string): string[] => text.split(/\r\n|\r|\n/);
