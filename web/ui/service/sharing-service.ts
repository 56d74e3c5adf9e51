import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import type { Capture, CaptureInfo, OpenOptions } from "../../engine/index.ts";
import { blobFile } from "../../io/browser/files.ts";
import { hostedFile, hostedFolder } from "../../io/browser/http.ts";
import type { FileRef, Host } from "../../io/host.ts";
import type { Finding } from "../../perf/finding.ts";
import {
  keepRecent,
  LARGEST_KEPT,
  listRecents,
  recentBundle,
  touchRecent,
} from "../../share/browser/recents.ts";
import { type Bundle, openAny, type Opened, readBundle } from "../../share/bundle/read.ts";
import {
  type BundleContents,
  type BundleOptions,
  type BundlePlan,
  planBundle,
} from "../../share/bundle/write.ts";
import { writeStandalone } from "../../share/standalone.ts";
import type { BinaryFolder } from "../../symbols/binary-folder.ts";
import { BINARY_KINDS, kindOf } from "../../symbols/file-kinds.ts";
import { type OnProgress, Service } from "./capture-service.ts";

/** Nothing is answered while a recent capture's cache is written, and the user has not asked for that. */
const MAX_CACHED = 10_000;

export interface WrittenBundle {
  /** Unless it went to a file. */
  blob?: Blob;
  /** The members in which the host name was overwritten. */
  anonymizedMembers: string[];
}

type Writer = (sink: (bytes: Uint8Array) => Promise<void>) => Promise<string[]>;

/** A browser keeps large Blobs on disk. */
export async function toBlob<Result>(
  write: (sink: (data: string | Uint8Array) => Promise<void>) => Promise<Result>,
): Promise<{ blob: Blob; result: Result }> {
  const parts: Blob[] = [];
  const result = await write((data) => Promise.resolve(void parts.push(new Blob([data as BlobPart]))));
  return { blob: new Blob(parts), result };
}

/** The file is replaced only once it is complete. */
async function toFile(write: Writer, handle: FileSystemFileHandle): Promise<WrittenBundle> {
  const file = await handle.createWritable();
  try {
    const changed = await write((bytes) => file.write(bytes as Uint8Array<ArrayBuffer>));
    await file.close();
    return { anonymizedMembers: changed };
  } catch (error) {
    await file.abort();
    throw error;
  }
}

async function readRecent(host: Host, fingerprint: string): Promise<Bundle | undefined> {
  const blob = await recentBundle(fingerprint);
  return blob && readBundle(host, blobFile(fingerprint, blob)).catch(() => undefined);
}

/** Whether the copy that is kept has anything that `blob` lacks: a file, stack copies, or the host name. */
async function isLessThanRecent(
  host: Host,
  fingerprint: string,
  blob: Blob,
  namesMachine: boolean,
): Promise<boolean> {
  const [kept, fresh] = [
    await readRecent(host, fingerprint),
    await readBundle(host, blobFile(fingerprint, blob)),
  ];
  if (!kept || !fresh) return false;
  if (kept.captureSize > fresh.captureSize || kept.files.some((file) => !fresh.files.includes(file)))
    return true;
  // An anonymous copy with the same files has nothing to add.
  return !namesMachine && fresh.files.length === kept.files.length;
}

/** The binaries of all recent captures, by build ID. */
async function keptBinaries(host: Host): Promise<BinaryFolder> {
  const recents = await listRecents();
  const bundles = new Map<string, Promise<Bundle | undefined>>();
  return {
    name: "",
    find: () => Promise.resolve(undefined),
    list: () => Promise.resolve([]),
    async heldFor(image) {
      // What was made of a kernel or a module holds the addresses of one boot.
      if (image.start !== undefined) return undefined;
      const key = recents.find(({ buildIds }) => buildIds.includes(image.buildId ?? ""))?.fingerprint;
      const bundle = key ? await getOrAdd(bundles, key, () => readRecent(host, key)) : undefined;
      return bundle?.binaries.heldFor?.(image).catch(() => undefined);
    },
  };
}

/** Adds bundles, hosted files and recent captures to the engine that the page calls. */
export class SharingService extends Service {
  /** The others have been given all that their recent copy holds, and so can always replace it. */
  readonly #fromBundles = new WeakSet<Capture>();

  /** The capture that is open stays so if this fails. */
  async open(
    file: FileRef,
    notes: Finding[],
    onProgress: OnProgress,
  ): Promise<CaptureInfo & Pick<Opened, "bundle">> {
    const control = this.begin("open", onProgress);
    const { capture, bundle } = await this.openKnown(file, { ...control, notes });
    this.adopt(capture, control);
    return { ...capture.info, bundle };
  }

  hosted(url: string, onProgress: OnProgress): Promise<FileRef> {
    return hostedFile(url, this.begin("open", onProgress));
  }

  /** A binary, a tarball or, with a slash at its end, a folder. */
  async addHosted(url: string): Promise<void> {
    const capture = this.capture();
    const place = url.endsWith("/") ? await hostedFolder(url, {}) : await hostedFile(url);
    if ("location" in place && !BINARY_KINDS.includes(await kindOf(await this.host, place))) {
      throw new InputError(
        `${url} is neither an ELF binary nor a tarball.`,
        "Correct `symbols` in the link. A folder's address ends with a slash.",
      );
    }
    await capture.programFiles.addBinaries([place]);
  }

  async describeBundle(options: BundleOptions, onProgress: OnProgress): Promise<BundleContents> {
    const plan = await this.plan(this.capture(), options, this.begin("plan", onProgress));
    return plan.contents;
  }

  /** With `page`, as one HTML file. */
  async makeBundle(
    options: BundleOptions,
    { page, handle }: { page?: string; handle?: FileSystemFileHandle },
    onProgress: OnProgress,
  ): Promise<WrittenBundle> {
    const control = this.begin("share", onProgress);
    const plan = await this.plan(this.capture(), options, { signal: control.signal });
    const write: Writer = (sink) =>
      page ? writeStandalone(page, plan, sink, control) : plan.write(sink, control);
    if (handle) return toFile(write, handle);
    const { blob, result } = await toBlob(write);
    return { blob, anonymizedMembers: result };
  }

  /** Returns whether the open capture is now among the recent ones. */
  async keep(note?: string): Promise<boolean> {
    const [capture, control] = [this.capture(), this.begin("keep", () => {})];
    const { fingerprint, name, traceName, size } = capture.info;
    if (size > LARGEST_KEPT) return false;
    const plan = await this.plan(
      capture,
      { note, withSources: true, isPrivate: true, maxCached: MAX_CACHED },
      control,
    );
    if (plan.contents.size > LARGEST_KEPT) return false;
    const { blob } = await toBlob((sink) => plan.write(sink, control));
    const { buildIds, namesMachine } = plan.contents;
    if (
      this.#fromBundles.has(capture) &&
      (await isLessThanRecent(await this.host, fingerprint, blob, namesMachine))
    ) {
      await touchRecent(fingerprint);
      return true;
    }
    return keepRecent(
      { fingerprint, name, trace: traceName, size: blob.size, opened: Date.now(), buildIds },
      blob,
    );
  }

  /** With the binaries that this browser has kept. */
  protected async openKnown(file: FileRef, options: OpenOptions): Promise<Opened> {
    const host = await this.host;
    const opened = await openAny({ ...host, localFiles: [await keptBinaries(host)] }, file, options);
    const recent = opened.bundle ? undefined : await readRecent(host, opened.capture.info.fingerprint);
    if (recent) opened.capture.programFiles.addBundled(recent);
    if (opened.bundle) this.#fromBundles.add(opened.capture);
    return opened;
  }

  private async plan(capture: Capture, options: BundleOptions, control: Control): Promise<BundlePlan> {
    return planBundle(await this.host, capture, options, control);
  }
}
