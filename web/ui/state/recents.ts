// The page keeps each capture that is dropped on it in the browser's storage, unless the capture is too
// large. The capture is stored as a bundle: one file that also has the binaries and sources that it used. So
// a reload can open the capture again, and the first screen can list the recent captures.
// A capture's `source` is the demo or URL from which the page can fetch it again. Its fingerprint is a hash
// of the file, under which it is stored. A standalone page, which is Sightline as a single HTML file, stores
// nothing.

import { effect, signal } from "@preact/signals";
import { forgetRecents, listRecents, type RecentCapture, touchRecent } from "../../share/browser/recents.ts";
import { callEngine } from "../service/client.ts";
import { isStandalone } from "../service/embedded.ts";
import { capture, completeWholeResult, givenBinaries, type OpenCapture } from "./capture.ts";

export const recents = signal<RecentCapture[]>([]);

/** The outcome of the latest attempt to store a capture: true if the capture has been stored. */
let wasKept = Promise.resolve(false);

async function refreshRecents(): Promise<void> {
  if (!isStandalone) recents.value = await listRecents();
}

/** Removes the recent capture that has this fingerprint, or all of them if none is given. */
export async function forgetRecentCaptures(fingerprint?: string): Promise<void> {
  await forgetRecents(fingerprint);
  await refreshRecents();
}

/** Whether a reload would bring back all that is open. */
export async function survivesReload(): Promise<boolean> {
  const open = capture.peek();
  // A capture with a source is fetched again, but the binaries that the user has added to it are lost.
  if (!open || open.source) return givenBinaries.peek().length === 0;
  if (!completeWholeResult.peek() || !(await wasKept)) return false;
  const stored = await listRecents();
  return stored.some(({ fingerprint }) => fingerprint === open.fingerprint);
}

/** Returns whether the capture is stored afterwards. */
async function keepCapture(open: OpenCapture): Promise<boolean> {
  // A capture that was opened from the storage is written again only if the user has given binaries.
  const isStoredAlready = open.isRecent && !givenBinaries.peek().length;
  if (isStoredAlready) {
    await touchRecent(open.fingerprint);
    return true;
  }
  // Keeping is only a convenience, so a failure is not reported.
  return callEngine((engine) => engine.keepAsRecent(open.bundle?.note)).catch(() => false);
}

/** From now on, stores each capture that the page could not fetch again, as soon as it is decoded. */
export function keepRecentCaptures(): void {
  if (isStandalone) return;
  void refreshRecents();
  effect(() => {
    const open = completeWholeResult.value && capture.peek();
    if (!open || open.source) return;
    wasKept = keepCapture(open);
    void wasKept.then(refreshRecents);
  });
}
