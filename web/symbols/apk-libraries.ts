// Finds native libraries inside Android APKs, as one step of the search for a capture's binaries. An APK is a
// zip. If it stores its libraries without compression, Android maps them straight from the zip. simpleperf
// records such a mapping as `base.apk!/lib/libx.so`, while perf records the path of the APK and an offset in
// it.
//
// An image is a binary or anonymous region that the capture mapped. The resolver holds what all steps of the
// search for binaries share, such as the folders to search.

import { listZip, findZipDataOffset, ZipMethod } from "../io/archives/zip.ts";
import { baseName, closestPathFirst } from "../io/folders.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";

/** Returns each uncompressed library as a range of the APK's own file. */
async function listLibraries(platform: Platform, apk: FileRef): Promise<FileRef[]> {
  const zip = platform.open(apk);
  const libraries: FileRef[] = [];
  for (const [name, entry] of (await listZip(zip)) ?? []) {
    if (!name.endsWith(".so") || entry.compressionMethod !== ZipMethod.STORED) continue;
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

  // On a device, every app's APK is called base.apk. The user's copy may have been renamed, so if the
  // library's path in the APK is known, APKs of any name are searched.
  const apkNames = memberPath ? await resolver.searchPath.namesMatching(/\.apk$/) : [baseName(apkPath)];
  const apks = await resolver.searchPath.filesNamed(...apkNames);
  apks.sort(closestPathFirst(apkPath));

  const found: FileRef[] = [];
  for (const apk of apks) {
    const libraries = await resolver.memoize(apk, ["libraries"], () => listLibraries(resolver.platform, apk));
    found.push(...libraries.filter((library) => isMapped(library, apk)));
  }
  return found;
}
