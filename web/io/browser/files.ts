import { InputError } from "../../base/input-error.ts";
import type { Extent } from "../../base/interval.ts";
import type { ByteSource } from "../byte-source.ts";
import type { FileRef } from "../host.ts";
import { readBlob } from "./blobs.ts";
import { readUrl } from "./http.ts";

export const DOWNLOADS_CACHE = "sightline-downloads";

async function readLocal(name: string, blob: Blob, target: Uint8Array): Promise<void> {
  try {
    await readBlob(blob, target);
  } catch {
    throw new InputError(
      `The browser cannot read ${name}: it has changed or moved, or it belongs to another user.`,
      "Drop it again. perf writes files that only their owner can read.",
    );
  }
}

export function openFile({ name, location, start, size }: FileRef): ByteSource {
  if ("path" in location) throw new TypeError(`a browser cannot open ${location.path}`);
  if ("url" in location)
    return {
      size,
      readInto: async (offset, target) =>
        void (target.length && (await readUrl(location, start + offset, target))),
    };
  const part = ({ offset, size }: Extent): Blob => location.blob.slice(start + offset, start + offset + size);
  return {
    size,
    readInto: async (offset, target) =>
      void (target.length && (await readLocal(name, part({ offset, size: target.length }), target))),
    gatherInto: (extents, target) =>
      readLocal(name, extents.length === 1 ? part(extents[0]) : new Blob(extents.map(part)), target),
  };
}

export function blobFile(name: string, blob: Blob): FileRef {
  return { name, location: { blob }, start: 0, size: blob.size };
}
