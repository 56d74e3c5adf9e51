import { type ByteSource, InputError } from "../../perf/source.ts";
import type { FileRef } from "../host.ts";
import { readUrl } from "./http.ts";

export const DOWNLOADS_CACHE = "sightline-downloads";

async function readBlob(name: string, blob: Blob, start: number, size: number): Promise<ArrayBuffer> {
  try {
    return await blob.slice(start, start + size).arrayBuffer();
  } catch {
    throw new InputError(
      `The browser cannot read ${name}: it has changed or moved, or it belongs to another user.`,
      "Drop it again. perf writes files that only their owner can read.",
    );
  }
}

export function openFile({ name, location, start, size }: FileRef): ByteSource {
  if ("path" in location) throw new TypeError(`a browser cannot open ${location.path}`);
  return {
    size,
    async readInto(offset, target) {
      if (!target.length) return;
      if ("url" in location) return readUrl(location, start + offset, target);
      target.set(new Uint8Array(await readBlob(name, location.blob, start + offset, target.length)));
    },
  };
}

export function blobFile(name: string, blob: Blob): FileRef {
  return { name, location: { blob }, start: 0, size: blob.size };
}
