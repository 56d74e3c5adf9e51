// Writes a bundle: a zip file with a capture, its binaries and, if wanted, its sources, which gives the same
// results on any machine. The command line and the page both first plan a bundle, so that the user can see
// its size and contents before anything is written.
// A member is a file in the zip, and the manifest is the member that lists the others. manifest.ts and
// layout.ts have the keys and paths that are stored. An anonymous bundle lacks the host name and the command
// line, which a `Redaction` removes.

import { sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { formatCount } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { Capture, SavedResults } from "../../engine/index.ts";
import { type ZipMember, writeZip } from "../../io/archives/zip.ts";
import { sourceOfBytes } from "../../io/byte-source.ts";
import type { Platform } from "../../io/platform.ts";
import { MANIFEST_NAME } from "../../symbols/file-kinds.ts";
import { deflateText } from "../compression.ts";
import { CACHE_NAME, encodeCache } from "./cache.ts";
import { type BundleContents, describeContents } from "./contents.ts";
import { type BundleLayout, layOutBundle } from "./layout.ts";
import { MAX_NOTE_LENGTH } from "./manifest.ts";
import { PACKING_QUERY } from "./packing.ts";
import { portableResults } from "./portable-results.ts";
import { Redaction } from "./redaction.ts";
import { refuseIfNameRemains } from "./remaining-name.ts";
import { prepareForSharing, type ShareableCapture, unchangedCapture } from "./shared-capture.ts";

export interface BundleOptions {
  /** The state in which the page opens the bundle, as the fragment of a URL. */
  view?: string;
  /** A message to the receiver. */
  note?: string;
  withSources?: boolean;
  /** Whether the host name and the command line are taken out. */
  anonymous?: boolean;
  /**
   * Whether the bundle stays on this machine. If so, its samples keep the copies of the user stack that
   * `--call-graph dwarf` records. Otherwise those copies are removed, because they can hold secrets.
   */
  isPrivate?: boolean;
  /**
   * The saved results, which let the bundle open without being decoded, are left out if they have more AUX
   * records, mappings, functions and threads than this in total.
   */
  maxCached?: number;
}

export interface BundlePlan {
  contents: BundleContents;
  /**
   * Writes the bundle, and returns the members in which the host name was overwritten with `x`. The perf.data
   * is among them only if it had the name outside its HOSTNAME and CMDLINE features, which are zeroed.
   */
  write(sink: (bytes: Uint8Array) => Promise<void>, control?: Control): Promise<string[]>;
}

/** A zip member has a local header (30 bytes), a data descriptor (16) and a central directory header (46). */
const ZIP_OVERHEAD_PER_MEMBER = 92;

/** Returns the manifest and the files, in the order in which they are written. */
function fileMembers(
  platform: Platform,
  { manifest, binaryPaths, sourcesByPath }: BundleLayout,
  capture: ShareableCapture,
  withSources: boolean,
  redaction: Redaction | undefined,
): ZipMember[] {
  const manifestBytes = new TextEncoder().encode(JSON.stringify(manifest, null, 2));
  const members: ZipMember[] = [
    [MANIFEST_NAME, sourceOfBytes(manifestBytes)],
    [manifest.capture, redaction?.redactCapture(manifest.capture, capture.source) ?? capture.source],
  ];
  for (const [file, path] of binaryPaths) {
    const source = platform.open(file);
    members.push([path, redaction?.redactBinaryFile(path, source) ?? source]);
  }
  if (!withSources) return members;
  for (const [path, file] of sourcesByPath) {
    const source = platform.open(file);
    members.push([path, redaction?.redactTextFile(path, source) ?? source]);
  }
  return members;
}

/**
 * Returns the member with the saved results, which let the bundle open without being decoded. It is undefined
 * if they are too large, or would reveal the host name of an anonymous bundle.
 */
async function cacheMember(
  results: SavedResults,
  maxObjects: number | undefined,
  redaction: Redaction | undefined,
): Promise<ZipMember | undefined> {
  const text = encodeCache(results, maxObjects);
  if (!text || redaction?.isNameInText(text)) return undefined;
  return [CACHE_NAME, sourceOfBytes(await deflateText(text))];
}

function estimateZipSize(members: ZipMember[]): number {
  // Both headers of a member hold its path.
  return sum(members.map(([path, source]) => ZIP_OVERHEAD_PER_MEMBER + 2 * path.length + source.size));
}

async function writeMembers(
  members: ZipMember[],
  sink: (bytes: Uint8Array) => Promise<void>,
  control: Control,
): Promise<void> {
  const totalBytes = estimateZipSize(members);
  let writtenBytes = 0;
  await writeZip(members, sink, (byteCount) => {
    control.signal?.throwIfAborted();
    writtenBytes += byteCount;
    control.onProgress?.(Math.min(1, writtenBytes / totalBytes));
  });
}

/** Works out what a bundle would hold. Nothing is written until the plan's `write` is called. */
export async function planBundle(
  platform: Platform,
  capture: Capture,
  options: BundleOptions,
  control: Control = {},
): Promise<BundlePlan> {
  const { view = "", note = "", withSources = false, anonymous = false, isPrivate = false } = options;
  if (note.length > MAX_NOTE_LENGTH) {
    throw new InputError(`A note holds at most ${formatCount(MAX_NOTE_LENGTH)} characters.`, "Shorten it.");
  }
  // The packing lists the binaries and source files that the capture needs, and has the results to save.
  const packing = await capture.query(PACKING_QUERY, {}, {}, control);
  const shared = isPrivate
    ? unchangedCapture(platform, capture)
    : await prepareForSharing(platform, capture, anonymous, control);
  const redaction = anonymous ? new Redaction(shared.recording) : undefined;
  const redact = (text: string): string => redaction?.redactText(text) ?? text;
  const layout = layOutBundle(capture, packing, { view, note }, redact);

  if (redaction) {
    const binaries = [...layout.binaryPaths.keys()];
    const sources = withSources ? [...layout.sourcesByPath.values()] : [];
    await refuseIfNameRemains(platform, redaction, shared, { binaries, sources });
  }

  const members = fileMembers(platform, layout, shared, withSources, redaction);
  // Saved results have offsets into the original perf.data, which are wrong for a rewritten perf.data.
  const isRewritten = shared.recording !== capture.recording;
  if (packing.saved && !isRewritten) {
    const results = portableResults(packing.saved, layout.manifest.binaries, anonymous);
    const cache = await cacheMember(results, options.maxCached, redaction);
    if (cache) members.push(cache);
  }

  const planned = {
    recording: capture.recording,
    layout,
    sourcePaths: [...packing.sources.keys()],
    size: estimateZipSize(members),
    isAnonymous: anonymous,
    keepsStackCopies: isPrivate,
  };
  return {
    contents: describeContents(planned, redact),
    async write(sink, writeControl = {}) {
      await writeMembers(members, sink, writeControl);
      return [...(redaction?.changedFiles ?? [])];
    },
  };
}
