// Writes one HTML file that opens without a server, for `sightline bundle` and the page's Share dialog. The
// file is the build's standalone page, followed by a bundle (a zip of a capture with its binaries) in Base64.
// None of the user's data is written as plain text, so nothing needs to be escaped. The page finds its bundle
// by the attributes of the script elements, so those attributes must not change.

import type { Control } from "../base/control.ts";
import { formatBytes } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import { toBase64 } from "./base64.ts";
import type { BundlePlan } from "./bundle/write.ts";

/** The file name, in the build, of the page that has all its scripts and styles inline. */
export const STANDALONE_PAGE = "standalone.html";

/** The limit on the bundle, in bytes. A browser holds all of the HTML file in memory, several times over. */
export const MAX_EMBEDDED_BYTES = 100e6;

/** Estimates the size of the HTML file in bytes. Base64 takes four characters for three bytes. */
export function standaloneSize(pageBytes: number, bundleBytes: number): number {
  return pageBytes + Math.ceil((4 * bundleBytes) / 3);
}

function scriptElement(bundlePart: Uint8Array): string {
  return `<script type="application/octet-stream" data-name="bundle">${toBase64(bundlePart)}</script>\n`;
}

/**
 * `plan` is a bundle that is ready to be written. If the user has asked to remove the host name, this returns
 * the names of the bundle's files in which the host name was overwritten.
 */
export async function writeStandalone(
  pageHtml: string,
  plan: BundlePlan,
  sink: (bytes: Uint8Array) => Promise<void>,
  control?: Control,
): Promise<string[]> {
  if (plan.contents.size > MAX_EMBEDDED_BYTES) {
    throw new InputError(
      `The bundle has ${formatBytes(plan.contents.size)}, and one HTML file holds at most ${formatBytes(MAX_EMBEDDED_BYTES)}.`,
      "Make a `.sightline` bundle instead, which has no limit.",
    );
  }
  const writeText = (text: string): Promise<void> => sink(new TextEncoder().encode(text));
  // The bundle follows the page, with no end tags after it, which HTML allows. So a file that is cut short
  // still opens, and the page can report the damage.
  await writeText(pageHtml);
  return plan.write((bytes) => writeText(scriptElement(bytes)), control);
}
