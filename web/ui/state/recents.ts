/** Each capture that is dropped is kept in the browser, with the binaries and sources that it used. */
import { effect, signal } from "@preact/signals";
import { forgetRecents, listRecents, type Recent, touchRecent } from "../../share/browser/recents.ts";
import { callEngine } from "../service/client.ts";
import { isStandalone } from "../service/embedded.ts";
import { capture, givenBinaries, completeWholeResult } from "./capture.ts";

export const recents = signal<Recent[]>([]);

let keeping = Promise.resolve(false);

export async function refreshRecents(): Promise<void> {
  if (!isStandalone) recents.value = await listRecents();
}

export async function forgetRecentCaptures(fingerprint?: string): Promise<void> {
  await forgetRecents(fingerprint);
  await refreshRecents();
}

/** Whether a reload would bring back all that is open. */
export async function survivesReload(): Promise<boolean> {
  const open = capture.peek();
  if (!open || open.source) return givenBinaries.peek().length === 0;
  return (
    !!completeWholeResult.peek() &&
    (await keeping) &&
    (await listRecents()).some(({ fingerprint }) => fingerprint === open.fingerprint)
  );
}

export function keepRecentCaptures(): void {
  if (isStandalone) return;
  void refreshRecents();
  effect(() => {
    const open = completeWholeResult.value && capture.peek();
    if (!open || open.source) return;
    // It is a convenience, so a failure is not reported.
    keeping =
      open.isRecent && !givenBinaries.peek().length
        ? touchRecent(open.fingerprint).then(() => true)
        : callEngine((engine) => engine.keep(open.bundle?.note)).catch(() => false);
    void keeping.then(refreshRecents);
  });
}
