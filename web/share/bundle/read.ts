// Reads a bundle: a zip file with a capture, its binaries and its sources, which gives the same results on
// any machine. The page, the command line and the library open their captures through this file, because any
// capture may be a bundle. A member is a file in the zip, and the manifest is the member that lists the
// other members.

import { type BundledCapture, Capture, type OpenOptions, type SavedResults } from "../../engine/index.ts";
import { isZip } from "../../io/archives/archives.ts";
import { listZip } from "../../io/archives/zip.ts";
import { readRange } from "../../io/byte-source.ts";
import { baseName } from "../../io/folders.ts";
import type { FileRef, Platform } from "../../io/platform.ts";
import { isBundle, MANIFEST_NAME } from "../../symbols/file-kinds.ts";
import { CACHE_NAME, decodeCache, MAX_CACHE_BYTES } from "./cache.ts";
import {
  damagedBundleError,
  type Manifest,
  MAX_MANIFEST_BYTES,
  parseManifest,
  SOURCES_FOLDER,
} from "./manifest.ts";
import { bundledBinaries, bundledSources } from "./member-folders.ts";
import { MemberReader } from "./member-reader.ts";

/**
 * This many bytes are enough for the header of a zip's first member, whose name shows whether the zip is a
 * bundle.
 */
const SIGNATURE_BYTES = 64;

export interface Bundle extends Omit<BundledCapture, "saved">, Pick<Manifest, "view" | "note"> {
  /** Returns the perf.data inside the bundle. */
  capture(): Promise<FileRef>;
  /** The size of that perf.data in bytes. */
  captureSize: number;
  /**
   * A key for each binary, debug file and source file. The same file has the same key in another bundle, so
   * the page can tell whether a new bundle lacks files of a bundle that the browser has stored.
   */
  fileKeys: string[];
  /**
   * Returns the saved results, which spare the decoding. Returns undefined if they are missing or damaged, or
   * another version of Sightline wrote them.
   */
  cache(): Promise<SavedResults | undefined>;
}

export interface OpenedCapture {
  capture: Capture;
  /** The sender's note and the state of the sender's page, if the file is a bundle. */
  bundle?: Pick<Manifest, "view" | "note">;
}

/** Returns undefined if the file is not a bundle. */
async function openMembers(platform: Platform, file: FileRef): Promise<MemberReader | undefined> {
  const source = platform.open(file);
  const firstBytes = await readRange(source, 0, SIGNATURE_BYTES);
  const entries = isZip(firstBytes) ? await listZip(source) : undefined;
  if (entries?.has(MANIFEST_NAME)) return new MemberReader(platform, file, entries);
  // The file starts like a bundle, but the zip's directory, which lies at its end, does not show a manifest.
  if (isBundle(firstBytes)) {
    throw damagedBundleError(file.name, "it is cut short, or its directory cannot be read");
  }
  return undefined;
}

async function readManifest(bundleName: string, members: MemberReader): Promise<Manifest> {
  const text = new TextDecoder().decode(await members.read(MANIFEST_NAME, MAX_MANIFEST_BYTES));
  const manifest = parseManifest(bundleName, text);
  const listedNames = manifest.binaries.flatMap((binary) => binary.members);
  const missingName = listedNames.find((name) => !members.entries.has(name));
  if (missingName) throw damagedBundleError(bundleName, `it lacks ${missingName}`);
  return manifest;
}

function listFileKeys(manifest: Manifest, { entries }: MemberReader): string[] {
  const binaryKeys = manifest.binaries.flatMap(({ path, buildId, variant, members }) =>
    members.map((name) => `${buildId ?? path} ${variant} ${entries.get(name)?.uncompressedSize}`),
  );
  const sourceKeys = [...entries.keys()].filter((name) => name.startsWith(SOURCES_FOLDER));
  return [...binaryKeys, ...sourceKeys];
}

/** Returns undefined if the file is not a bundle. Rejects with an InputError if it is a damaged one. */
export async function readBundle(platform: Platform, file: FileRef): Promise<Bundle | undefined> {
  const members = await openMembers(platform, file);
  if (!members) return undefined;
  const manifest = await readManifest(file.name, members);
  return {
    fingerprint: manifest.fingerprint,
    view: manifest.view,
    note: manifest.note,
    binaries: bundledBinaries(members, manifest.binaries),
    sources: bundledSources(members),
    captureSize: members.entries.get(manifest.capture)?.uncompressedSize ?? 0,
    fileKeys: listFileKeys(manifest, members),
    async capture() {
      const member = await members.file(manifest.capture);
      return { ...member, name: baseName(manifest.capture) };
    },
    async cache() {
      const deflated = await members.read(CACHE_NAME, MAX_CACHE_BYTES).catch(() => undefined);
      return deflated && decodeCache(deflated);
    },
  };
}

/** Opens a file that is either a capture or a bundle. */
export async function openCaptureOrBundle(
  platform: Platform,
  file: FileRef,
  options: OpenOptions = {},
): Promise<OpenedCapture> {
  const bundle = await readBundle(platform, file);
  if (!bundle) return { capture: await Capture.open(platform, file, options) };

  const [captureFile, saved] = await Promise.all([bundle.capture(), bundle.cache()]);
  const { view, note, fingerprint, binaries, sources } = bundle;
  const bundled = { fingerprint, binaries, sources, saved };
  const capture = await Capture.open(platform, captureFile, { ...options, bundled });
  return { capture, bundle: { view, note } };
}
