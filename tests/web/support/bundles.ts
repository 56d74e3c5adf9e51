// Writes bundles into memory, opens them again, and lists the files in them.

import { join } from "node:path";
import { onTestFinished } from "vitest";
import { listZip, findZipDataOffset } from "../../../web/io/archives/zip.ts";
import { readRange, sourceOfBytes } from "../../../web/io/byte-source.ts";
import { openCaptureOrBundle } from "../../../web/share/bundle/read.ts";
import { planBundle } from "../../../web/share/bundle/write.ts";
import { platform, fileOrFolderAt } from "./engine.ts";
import { save, scratch } from "./files.ts";

export async function bundleOf(capture, options = {}) {
  const plan = await planBundle(platform, capture, options);
  const parts = [];
  const changed = await plan.write(async (bytes) => {
    parts.push(Buffer.from(bytes));
  });
  return { bytes: Buffer.concat(parts), contents: plan.contents, changed };
}

export async function reopen(bytes, enginePlatform = platform) {
  const opened = await openCaptureOrBundle(
    enginePlatform,
    fileOrFolderAt(save(bytes, join(scratch(), "x.sightline"))),
  );
  onTestFinished(() => opened.capture.close());
  return opened;
}

export async function membersOf(bytes) {
  const source = sourceOfBytes(bytes);
  const members = new Map();
  for (const [name, entry] of await listZip(source)) {
    members.set(
      name,
      Buffer.from(await readRange(source, await findZipDataOffset(source, entry), entry.uncompressedSize)),
    );
  }
  return members;
}
