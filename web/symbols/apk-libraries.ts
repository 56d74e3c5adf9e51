// Finds native libraries inside Android APKs. An APK is a zip that stores its libraries without compression,
// and Android maps them straight from it. simpleperf records such a mapping as `base.apk!/lib/libx.so`, while
// perf records the path of the APK and an offset in it.
//
// An image is a binary or anonymous region that the capture mapped. The resolver holds what all steps of the
// search for binaries share, such as the folders to search.

import { listZip, findZipDataOffset } from "../io/archives/zip.ts";
import { baseName, countSharedTrailingParts } from "../io/folders.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";

/** The compression method of a zip member that is not compressed. */
const ZIP_METHOD_STORED = 0;

/** Returns each uncompressed library as a range of the APK's own file. */
async function listLibraries(platform: Platform, apk: FileRef): Promise<FileRef[]> {
  const zip = platform.open(apk);
  const libraries: FileRef[] = [];
  for (const [name, entry] of (await listZip(zip)) ?? []) {
    if (!name.endsWith(".so") || entry.compressionMethod !== ZIP_METHOD_STORED) continue;
    const offset = await findZipDataOffset(zip, entry);
    if (offset === undefined) continue;
    libraries.push({
      ...apk,
      name: `${apk.name}!/${name}`,
      start: apk.start + offset,
      size: entry.uncompressedSize,
    });
  }
  return libraries;
}

/** Returns the libraries in the user's APKs that could be the mapped binary `image`, the likeliest first. */
export async function findApkLibraries(resolver: BinaryResolver, image: Image): Promise<FileRef[]> {
  const [apkPath, memberPath] = image.path.split("!/");
  // simpleperf's form gives `memberPath`, and perf's gives `mappedOffset`, the offset of the mapping in the
  // APK.
  const { packedAt: mappedOffset } = image;
  if (mappedOffset === undefined && !memberPath) return [];

  function isMapped(library: FileRef, apk: FileRef): boolean {
    if (mappedOffset === undefined) return library.name.endsWith(`!/${memberPath}`);
    const offset = library.start - apk.start;
    return mappedOffset >= offset && mappedOffset < offset + library.size;
  }

  // On a device, every app's APK is called base.apk. So if the member is known, APKs of any name are
  // searched.
  const apkNames = memberPath ? await resolver.searchPath.namesMatching(/\.apk$/) : [baseName(apkPath)];
  const apks = await resolver.searchPath.filesNamed(...apkNames);
  // The APK whose path ends most like the recorded one comes first.
  apks.sort((a, b) => countSharedTrailingParts(b.name, apkPath) - countSharedTrailingParts(a.name, apkPath));

  const found: FileRef[] = [];
  for (const apk of apks) {
    const libraries = await resolver.memoize(apk, ["libraries"], () => listLibraries(resolver.platform, apk));
    found.push(...libraries.filter((library) => isMapped(library, apk)));
  }
  return found;
}
