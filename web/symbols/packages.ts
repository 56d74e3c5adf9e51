/** Android maps libraries straight from an app's APK, in which they are stored without compression. */
import { listZip, startOf } from "../io/archives/zip.ts";
import { baseName, sharedSuffix } from "../io/folders.ts";
import type { FileRef } from "../io/host.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";

async function librariesIn({ host }: BinaryResolver, apk: FileRef): Promise<FileRef[]> {
  const source = host.open(apk);
  const libraries: FileRef[] = [];
  for (const [name, entry] of (await listZip(source)) ?? []) {
    const start =
      name.endsWith(".so") && entry.compressionMethod === 0 ? await startOf(source, entry) : undefined;
    if (start !== undefined)
      libraries.push({
        ...apk,
        name: `${apk.name}!/${name}`,
        start: apk.start + start,
        size: entry.uncompressedSize,
      });
  }
  return libraries;
}

/** simpleperf records `base.apk!/lib/libx.so`. perf records the APK, and an offset in it. */
export async function packedLibraries(
  resolver: BinaryResolver,
  { path, packedAt }: Image,
): Promise<FileRef[]> {
  const [outer, inner] = path.split("!/");
  if (packedAt === undefined && !inner) return [];
  const found: FileRef[] = [];
  // On a device every app's is base.apk. Where a member is named, one of any name can have it.
  const names = inner ? await resolver.places.names(/\.apk$/) : [baseName(outer)];
  const apks = (await resolver.places.named(...names)).sort(
    (a, b) => sharedSuffix(b.name, outer) - sharedSuffix(a.name, outer),
  );
  for (const apk of apks) {
    const isMapped = ({ name, start, size }: FileRef): boolean =>
      packedAt === undefined
        ? name.endsWith(`!/${inner}`)
        : packedAt >= start - apk.start && packedAt < start - apk.start + size;
    found.push(
      ...(await resolver.once(apk, ["libraries"], () => librariesIn(resolver, apk))).filter(isMapped),
    );
  }
  return found;
}
