/** Keeps the open capture the one that the URL names, and the URL that of the open capture. */
import { computed, effect, untracked } from "@preact/signals";
import { InputError } from "../../base/input-error.ts";
import { blobFile } from "../../io/browser/files.ts";
import { recentBundle } from "../../share/browser/recents.ts";
import { decodeView, detached, encodeView, type View } from "../../share/view.ts";
import { callEngine } from "../service/client.ts";
import { embeddedBundle, isStandalone } from "../service/embedded.ts";
import { capture, closeCapture, givenBinaries, type OpenCapture, openCapture } from "./capture.ts";
import { type JobHandle, runJob, stopJob } from "./jobs.ts";
import { notify } from "./notices.ts";
import { fetchDemo, fetchLocal } from "./site.ts";
import { navigate, view } from "./view.ts";

type Source = NonNullable<View["source"]>;

/** A link whose capture has not been given yet. */
let awaited: View | undefined;

const isBlank = (shown: View): boolean => !encodeView(detached(shown));
const viewIn = ({ bundle }: OpenCapture): View => detached(decodeView(bundle?.view ?? "").view);

function refuseLink(link: View, { name, title }: OpenCapture): void {
  awaited = link;
  notify({
    tone: "error",
    message: `The link is a view of another capture than ${title ?? name}, so its view is not shown.`,
    fix: "Drop the capture that it was made of, or ask its sender for a bundle.",
  });
}

/** Chooses the view for a capture that has no address: that of a link to it, else its bundle's. */
export function showInitialView(info: OpenCapture): void {
  const { fingerprint } = info;
  const present = view.peek();
  const isLink = !capture.peek() && !present.source && !present.snapshot;
  const link = [present, awaited].find((each) => each?.fingerprint === fingerprint);
  if (!link && isLink && present.fingerprint) refuseLink(present, info);
  if (link) awaited = undefined;
  const wanted = link ?? (isLink && !present.fingerprint ? present : {});
  const next = { ...(isBlank(wanted) ? viewIn(info) : detached(wanted)), fingerprint };
  navigate(next, { replace: wanted === present });
}

function webAddress(text: string): URL {
  const url = URL.canParse(text, location.href) ? new URL(text, location.href) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !isStandalone) return url;
  throw isStandalone
    ? new InputError(
        "This HTML file reads nothing from the network.",
        "Download the capture, and drop it here.",
      )
    : new InputError(
        "The link's file is not on a web server.",
        "Its address must begin with http:// or https://.",
      );
}

async function openSource(job: JobHandle, source: Source): Promise<void> {
  const arrive = (title?: string) => (info: OpenCapture) => {
    const present = view.peek();
    if (present.fingerprint && present.fingerprint !== info.fingerprint) {
      refuseLink({ ...present, source: undefined }, info);
      navigate({ source }, { replace: true });
    } else if (isBlank(present)) navigate({ ...present, ...viewIn(info) }, { replace: true });
    return { source, title };
  };
  if ("url" in source) {
    const [url, ...symbols] = [source.url, ...(source.symbols ?? [])].map(webAddress);
    const file = await callEngine((engine) => engine.hosted(url.href, job.onProgress));
    if (job.isCurrent()) await openCapture(job, file, symbols, arrive());
    return;
  }
  const { files, sources, title } = await ("demo" in source
    ? fetchDemo(source.demo)
    : fetchLocal(source.local));
  if (job.isCurrent())
    await openCapture(job, files[0], [{ files: files.slice(1), sources, folders: [] }], arrive(title));
}

function openKept(job: JobHandle, name: string, bundle: Blob): Promise<void> {
  return openCapture(job, blobFile(name, bundle), givenBinaries.peek(), (info) => {
    showInitialView(info);
    return { isRecent: true };
  });
}

/** Without it, the first screen asks for the capture. One that is open stays so. */
async function openRecent(job: JobHandle, link: View, fingerprint: string): Promise<void> {
  const bundle = isStandalone ? undefined : await recentBundle(fingerprint);
  if (!job.isCurrent()) return;
  if (bundle) return openKept(job, "that this browser has kept", bundle);
  const open = capture.peek();
  if (!open) return;
  refuseLink(link, open);
  navigate(open.source ? { source: open.source } : { fingerprint: open.fingerprint }, { replace: true });
}

function follow(link: View): void {
  const { source, fingerprint, snapshot } = link;
  const open = capture.peek();
  if (snapshot) return;
  const embedded = !open && !source ? embeddedBundle() : undefined;
  if (embedded) return void runJob("open", "Reading", (job) => openKept(job, "in this file", embedded));
  if (source) {
    if (encodeView({ source }) === encodeView({ source: open?.source })) return;
    notify(undefined);
    void runJob("open", "Loading", (job) => openSource(job, source));
  } else if (fingerprint) {
    if (fingerprint !== open?.fingerprint)
      void runJob("open", "Loading", (job) => openRecent(job, link, fingerprint));
  } else if (!open) stopJob("open");
  else if (open.source) closeCapture();
  // Back must not lose a dropped capture.
  else navigate({ ...link, fingerprint: open.fingerprint }, { replace: true });
}

export function followCaptureInUrl(): void {
  const wanted = computed(() => {
    const { source, fingerprint, snapshot } = view.value;
    return encodeView({ source, fingerprint, snapshot });
  });
  effect(() => {
    void wanted.value;
    untracked(() => follow(view.value));
  });
}
