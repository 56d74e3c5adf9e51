/** One HTML file: the build's standalone page, followed by a bundle in Base64. It has no other text of the user's. */
import type { Control } from "../base/control.ts";
import { formatBytes } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import type { BundlePlan } from "./bundle/write.ts";
import { toBase64 } from "./compression.ts";

export const STANDALONE_PAGE = "standalone.html";
/** A browser holds all of the file in memory, several times over. */
export const LARGEST_EMBEDDED = 100e6;

export const standaloneSize = (page: number, bundle: number): number => page + Math.ceil((4 * bundle) / 3);

/** Returns what `plan.write` does. */
export async function writeStandalone(
  page: string,
  plan: BundlePlan,
  sink: (bytes: Uint8Array) => Promise<void>,
  control?: Control,
): Promise<string[]> {
  if (plan.contents.size > LARGEST_EMBEDDED) {
    throw new InputError(
      `The bundle has ${formatBytes(plan.contents.size)}, and one HTML file holds at most ${formatBytes(LARGEST_EMBEDDED)}.`,
      "Make a `.sightline` bundle instead, which has no limit.",
    );
  }
  const write = (text: string): Promise<void> => sink(new TextEncoder().encode(text));
  const part = (bytes: Uint8Array): string =>
    `<script type="application/octet-stream" data-name="bundle">${toBase64(bytes)}</script>\n`;
  // HTML lets the end tags be left out, so a file that is cut short still opens, and says so.
  await write(page);
  return plan.write((bytes) => write(part(bytes)), control);
}
