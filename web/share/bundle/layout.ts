// Decides under which path each file lies in a bundle (the zip file that holds a capture with its binaries
// and sources), and builds the manifest that lists them. The manifest's keys and the paths `capture/NAME`,
// `binaries/N/NAME` and `sources/PATH` are stored in users' bundles, and must not change.
// An image is a binary as the capture mapped it. A `Packing` has the files that were found for each image,
// and the source files. An anonymous bundle is one from which the host name is removed.

import { getOrAdd } from "../../base/collections.ts";
import type { Capture } from "../../engine/index.ts";
import { baseName, normalizePath } from "../../io/folders.ts";
import type { FileRef } from "../../io/platform.ts";
import { imageVariant } from "../../perf/tasks.ts";
import type { RefusedFile } from "../../symbols/refusals.ts";
import { BUNDLE_VERSION, type Manifest, type ManifestBinary, SOURCES_FOLDER } from "./manifest.ts";
import type { Packing } from "./packing.ts";
import { Redaction } from "./redaction.ts";

/** Overwrites the host name in a text if the bundle is anonymous. Otherwise it returns the text as it is. */
export type RedactText = (text: string) => string;

export interface BundleLayout {
  manifest: Manifest;
  /** The capture's file name within the bundle. */
  captureName: string;
  /** The path in the bundle of each binary and debug file. */
  binaryPaths: Map<FileRef, string>;
  /** All source files that were found, by the path that they have in the bundle if sources are included. */
  sourcesByPath: Map<string, FileRef>;
}

/** Returns the last component of a Unix or Windows path. It is never empty, `.` or `..`. */
function fileNameOf(path: string): string {
  return normalizePath(baseName(path.replaceAll("\\", "/"))) || "file";
}

/** Returns the file name that a capture has within its bundle. */
export function captureNameInBundle({ info, recording }: Capture, isAnonymous = false): string {
  const name = fileNameOf(info.name);
  return isAnonymous ? new Redaction(recording).redactText(name) : name;
}

/** A refused file was found for a binary but not used, for example because its build ID differs. */
function describeRefusedFile(
  { name, buildId, problem }: RefusedFile,
  redact: RedactText,
): ManifestBinary["refused"] {
  return {
    name: redact(fileNameOf(name)),
    buildId,
    // The details in parentheses are cut off, because they can name paths on this machine.
    problem: problem && { ...problem, cause: problem.cause.replace(/ \(.*/s, "") },
  };
}

/**
 * A file that belongs to several images is stored once. Each file gets a numbered folder, because file names
 * can repeat. An entry's `members` are the paths of its files in the zip, and its `variant` tells apart
 * images with the same path, such as the libraries in one APK.
 */
function layOutBinaries(
  packing: Packing,
  redact: RedactText,
): { binaries: ManifestBinary[]; binaryPaths: Map<FileRef, string> } {
  const binaries: ManifestBinary[] = [];
  const binaryPaths = new Map<FileRef, string>();
  for (const { image, files, refused } of packing.binaries) {
    const name = redact(fileNameOf(image.path));
    const members = files.map((file, index) => {
      // The first file is the binary, and any others are its debug files.
      const suffix = index === 0 ? "" : ".debug";
      return getOrAdd(binaryPaths, file, () => `binaries/${binaryPaths.size}/${name}${suffix}`);
    });
    binaries.push({
      path: redact(image.path),
      buildId: image.buildId,
      variant: imageVariant(image),
      members,
      refused: refused && describeRefusedFile(refused, redact),
    });
  }
  return { binaries, binaryPaths };
}

/** `view` is the URL fragment with which the page opens the bundle, and `note` is the sender's message. */
export function layOutBundle(
  capture: Capture,
  packing: Packing,
  { view, note }: Pick<Manifest, "view" | "note">,
  redact: RedactText,
): BundleLayout {
  const captureName = redact(captureNameInBundle(capture));
  const { binaries, binaryPaths } = layOutBinaries(packing, redact);
  const sourcesByPath = new Map<string, FileRef>();
  for (const [path, file] of packing.sources) sourcesByPath.set(SOURCES_FOLDER + redact(path), file);
  const manifest: Manifest = {
    version: BUNDLE_VERSION,
    fingerprint: capture.info.fingerprint,
    capture: `capture/${captureName}`,
    view: redact(view),
    note: redact(note),
    binaries,
  };
  return { manifest, captureName, binaryPaths, sourcesByPath };
}
