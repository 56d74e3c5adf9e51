// A bundle (a capture with its binaries, in one file) can hold saved results, so that it opens without being
// decoded. Those results name the files that they were made from. When a bundle is written, this file changes
// the results to name the files inside the bundle instead. They then reveal no path of the sender's machine,
// and equal what the receiver would compute.
// An image is a binary as the capture mapped it. A `ManifestBinary` is the bundle's entry for one image,
// whose `members` are the paths of its files in the bundle.

import type { SavedResults } from "../../engine/index.ts";
import { imageVariant } from "../../perf/tasks.ts";
import type { BinaryStatus } from "../../symbols/binary-status.ts";
import type { ManifestBinary } from "./manifest.ts";

/**
 * A `BinaryStatus` says which file was used for an image, or which file was found and refused. The variant
 * tells apart images with the same path, such as the libraries in one APK.
 */
function withBundledFile(status: BinaryStatus, binaries: ManifestBinary[]): BinaryStatus {
  const binary = binaries.find(
    ({ path, buildId, variant }) =>
      path === status.path && buildId === status.buildId && variant === imageVariant(status),
  );
  const refused = binary?.refused;
  const file = binary?.members.at(0) ?? refused?.name;
  const unusable = refused?.problem && { ...refused.problem, file: refused.name };
  return { ...status, file, unusable };
}

/** The results for an anonymous bundle also lose the host name and the command line. */
export function portableResults(
  results: SavedResults,
  binaries: ManifestBinary[],
  isAnonymous: boolean,
): SavedResults {
  const statusByImageId = new Map<number, BinaryStatus>();
  for (const [imageId, status] of results.binaries)
    statusByImageId.set(imageId, withBundledFile(status, binaries));

  const { recording } = results;
  const machine = isAnonymous
    ? { ...recording.machine, host: undefined, command: [] }
    : { ...recording.machine };
  return { ...results, binaries: statusByImageId, recording: { ...recording, machine } };
}
