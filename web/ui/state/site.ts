/** The captures that the page's own server offers: demos, published bundles, and what `sightline open` serves. */
import { signal } from "@preact/signals";
import * as v from "valibot";
import { InputError } from "../../base/input-error.ts";
import { blobFile } from "../../io/browser/files.ts";
import type { FileRef } from "../../io/host.ts";
import { type Published, PUBLISHED, PUBLISHED_INDEX } from "../../share/site.ts";

const DEMOS = v.array(
  v.object({
    id: v.string(),
    title: v.string(),
    about: v.string(),
    capture: v.string(),
    rerun: v.optional(v.string()),
    binaries: v.array(v.string()),
    sources: v.array(v.string()),
  }),
);
const OFFER = v.pipe(
  v.array(
    v.object({
      name: v.string(),
      size: v.number(),
      isSource: v.optional(v.boolean()),
      serves: v.optional(v.string()),
    }),
  ),
  v.minLength(1),
);

export const demos = signal<v.InferOutput<typeof DEMOS>>([]);
export const published = signal<Published[]>([]);

/** The capture comes first. */
export interface FetchedCapture {
  files: FileRef[];
  sources: FileRef[];
  title?: string;
}

async function download<Body>(
  path: string,
  read: (response: Response) => Promise<Body>,
  failure: InputError,
): Promise<Body> {
  try {
    const response = await fetch(path);
    if (response.ok) return await read(response);
  } catch {
    // The cause makes no difference to what the user can do.
  }
  throw failure;
}

const NO_DEMO = new InputError(
  "That demo is not on this server, or the server cannot be reached.",
  "Reload the page, or drop a capture of your own.",
);

async function listDemos(): Promise<typeof demos.value> {
  if (!demos.peek().length)
    demos.value = await download(
      "demos/index.json",
      async (response) => v.parse(DEMOS, await response.json()),
      NO_DEMO,
    );
  return demos.peek();
}

async function fetchFile(path: string): Promise<FileRef> {
  const blob = await download(`demos/${path}`, (response) => response.blob(), NO_DEMO);
  return blobFile(path.replace(/^[^/]*\//, ""), blob);
}

export async function fetchRerun(id: string): Promise<FileRef> {
  const path = (await listDemos()).find((each) => each.id === id)?.rerun;
  if (!path) throw NO_DEMO;
  return fetchFile(path);
}

export async function fetchDemo(id: string): Promise<FetchedCapture> {
  const demo = (await listDemos()).find((each) => each.id === id);
  if (!demo) throw NO_DEMO;
  const [files, sources] = await Promise.all(
    [[demo.capture, ...demo.binaries], demo.sources].map((paths) => Promise.all(paths.map(fetchFile))),
  );
  return { title: demo.title, files, sources };
}

export async function fetchLocal(token: string): Promise<FetchedCapture> {
  const gone = new InputError(
    "The `sightline open` that made this link is no longer running.",
    "Run it again, or drop the capture here.",
  );
  const offer = await download(
    `local/${token}/index.json`,
    async (response) => v.parse(OFFER, await response.json()),
    gone,
  );
  const all = offer.map((file, n) => ({
    ...file,
    start: 0,
    location: { url: new URL(`local/${token}/${n}`, location.href).href, size: file.size },
  }));
  return { files: all.filter(({ isSource }) => !isSource), sources: all.filter(({ isSource }) => isSource) };
}

/** A site without either list still opens captures. */
export function loadSiteCaptures(): void {
  listDemos().catch(() => {});
  fetch(PUBLISHED_INDEX, { cache: "no-cache" })
    .then(async (response) => (published.value = v.parse(PUBLISHED, await response.json()).bundles))
    .catch(() => {});
}
