/** The second capture, which the open one is compared with. The view names it, as `against`. */
import { computed, effect, signal, untracked } from "@preact/signals";
import type { CaptureInfo } from "../../engine/index.ts";
import { blobFile } from "../../io/browser/files.ts";
import type { FileRef } from "../../io/host.ts";
import type { Finding } from "../../perf/finding.ts";
import { recentBundle } from "../../share/browser/recents.ts";
import { RERUN, type View } from "../../share/view.ts";
import type { ProgramFileSet } from "../service/capture-service.ts";
import { callEngine } from "../service/client.ts";
import { isStandalone } from "../service/embedded.ts";
import { capture, givenBinaries, type OpenCapture, completeWholeResult } from "./capture.ts";
import { runJob } from "./jobs.ts";
import { fetchRerun } from "./site.ts";
import { navigate, viewOfTab, view } from "./view.ts";

export interface CaptureFiles {
  file: FileRef;
  binaries: ProgramFileSet[];
  notes?: Finding[];
}

const held = signal<{ info: CaptureInfo; key: string; beside: OpenCapture }>();
const against = computed(() => view.value.against);

export const otherCapture = computed(() =>
  held.value && held.value.beside === capture.value && held.value.key === against.value
    ? held.value.info
    : undefined,
);

function load(
  find: () => Promise<CaptureFiles | undefined>,
  key?: string,
  onOpen?: (key: string) => void,
): Promise<void> {
  return runJob("other", "Reading", async ({ isCurrent, onProgress }) => {
    const [beside, found] = [capture.peek(), await find()];
    if (!beside || !found || !isCurrent()) return;
    const binaries = [...givenBinaries.peek(), ...found.binaries];
    const info = await callEngine((engine) =>
      engine.openOther(found.file, binaries, found.notes ?? [], onProgress),
    );
    held.value = { info, key: key ?? info.fingerprint, beside };
    onOpen?.(key ?? info.fingerprint);
  });
}

/** With `isEarlier`, it is the run before, and the open capture the one after. */
export function compareWith(candidate: CaptureFiles, isEarlier = false): Promise<void> {
  const show = (key: string): View =>
    viewOfTab("compare", { against: key, before: undefined, swapped: isEarlier });
  return load(
    () => Promise.resolve(candidate),
    undefined,
    (key) => navigate(show(key)),
  );
}

async function named(key: string, { source }: OpenCapture): Promise<CaptureFiles | undefined> {
  if (key === RERUN)
    return source && "demo" in source ? { file: await fetchRerun(source.demo), binaries: [] } : undefined;
  const bundle = isStandalone ? undefined : await recentBundle(key);
  return bundle && { file: blobFile("that this browser has kept", bundle), binaries: [] };
}

/** Opens the capture that the view names, where the page can get at it. One that is held stays so, for Back. */
export function followOtherCaptureInUrl(): void {
  effect(() => {
    const [key, open] = [against.value, completeWholeResult.value && capture.value];
    if (key && open && !otherCapture.peek()) untracked(() => void load(() => named(key, open), key));
  });
}
