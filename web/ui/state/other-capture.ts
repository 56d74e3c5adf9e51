// The main capture is the one that the tabs show. The other capture is a second one, which the Compare tab
// compares the main capture with, and which an export can include. The view (the page's state in the URL)
// names the other capture in `against`, by a key. The key is the capture's fingerprint, a hash of the file,
// or `RERUN` for a demo's second run. The browser stores recent captures by fingerprint, each as a bundle:
// one file with the capture and its binaries. The engine is the worker that opens and analyses captures.

import { computed, effect, signal, untracked } from "@preact/signals";
import type { CaptureInfo } from "../../engine/index.ts";
import { blobFile } from "../../io/browser/files.ts";
import { loadRecentBundle } from "../../share/browser/recents.ts";
import { RERUN } from "../../share/view.ts";
import { callEngine } from "../service/client.ts";
import { isStandalone } from "../service/embedded.ts";
import {
  capture,
  type CaptureFiles,
  completeWholeResult,
  givenBinaries,
  type OpenCapture,
} from "./capture.ts";
import { type JobHandle, runJob } from "./jobs.ts";
import { fetchRerun } from "./site.ts";
import { navigate, view, viewOfTab } from "./view.ts";

/**
 * The other capture that the engine has open, and the main capture that it was opened for. The other capture
 * stays open when the view no longer names it, so that the Back button need not read it again.
 */
const loaded = signal<{ info: CaptureInfo; key: string; mainCapture: OpenCapture }>();

const keyInView = computed(() => view.value.against);

/** The capture that the view names as `against`, once it is open. */
export const otherCapture = computed(() => {
  if (!loaded.value) return undefined;
  const { info, key, mainCapture } = loaded.value;
  return mainCapture === capture.value && key === keyInView.value ? info : undefined;
});

function openInEngine(job: JobHandle, { file, binaries, findings = [] }: CaptureFiles): Promise<CaptureInfo> {
  const allBinaries = [...givenBinaries.peek(), ...binaries];
  return callEngine((engine) => engine.openOther(file, allBinaries, findings, job.onProgress));
}

/**
 * Opens the other capture and shows the comparison. The other capture is taken to be the later run, unless
 * `isEarlier` is set.
 */
export function compareWith(files: CaptureFiles, isEarlier = false): Promise<void> {
  return runJob("other", "Reading", async (job) => {
    const mainCapture = capture.peek();
    if (!mainCapture) return;
    const info = await openInEngine(job, files);
    loaded.value = { info, key: info.fingerprint, mainCapture };
    // `before` would compare with an earlier range of the same capture, so it is cleared.
    navigate(viewOfTab("compare", { against: info.fingerprint, before: undefined, swapped: isEarlier }));
  });
}

/** Looks for the capture that a key names, among the demos or the browser's recent captures. */
async function findByKey(key: string, { source }: OpenCapture): Promise<CaptureFiles | undefined> {
  if (key === RERUN) {
    return source && "demo" in source ? { file: await fetchRerun(source.demo), binaries: [] } : undefined;
  }
  const bundle = isStandalone ? undefined : await loadRecentBundle(key);
  // The bundle has no file name. This phrase takes the place of one in "The bundle … is damaged".
  return bundle && { file: blobFile("that this browser has kept", bundle), binaries: [] };
}

function openByKey(key: string, mainCapture: OpenCapture): Promise<void> {
  return runJob("other", "Reading", async (job) => {
    const files = await findByKey(key, mainCapture);
    if (!files || !job.isCurrent()) return;
    loaded.value = { info: await openInEngine(job, files), key, mainCapture };
  });
}

/**
 * From now on, opens the capture that the view names, if the page can get it, once the main capture is
 * decoded.
 */
export function followOtherCaptureInUrl(): void {
  effect(() => {
    const key = keyInView.value;
    const mainCapture = completeWholeResult.value && capture.value;
    if (key && mainCapture && !otherCapture.peek()) void untracked(() => openByKey(key, mainCapture));
  });
}
