/** Android maps libraries straight from an app's APK, in which they are stored without compression. */
import type { Image } from "../../perf/tasks.ts";
import type { FileRef } from "../host.ts";
import { baseName, sharedSuffix } from "./folders.ts";
import type { Workshop } from "./workshop.ts";
import { listZip, startOf } from "./zip.ts";

async function librariesIn({ host }: Workshop, apk: FileRef): Promise<FileRef[]> {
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
export async function packedLibraries(shop: Workshop, { path, packedAt }: Image): Promise<FileRef[]> {
  const [outer, inner] = path.split("!/");
  if (packedAt === undefined && !inner) return [];
  const found: FileRef[] = [];
  // On a device every app's is base.apk. Where a member is named, one of any name can have it.
  const names = inner ? await shop.places.names(/\.apk$/) : [baseName(outer)];
  const apks = (await shop.places.named(...names)).sort(
    (a, b) => sharedSuffix(b.name, outer) - sharedSuffix(a.name, outer),
  );
  for (const apk of apks) {
    const isMapped = ({ name, start, size }: FileRef): boolean =>
      packedAt === undefined
        ? name.endsWith(`!/${inner}`)
        : packedAt >= start - apk.start && packedAt < start - apk.start + size;
    found.push(...(await shop.once(apk, ["libraries"], () => librariesIn(shop, apk))).filter(isMapped));
  }
  return found;
}
