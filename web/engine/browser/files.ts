import { type ByteSource, InputError } from "../../perf/source.ts";
import type { FileRef } from "../host.ts";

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

async function readUrl(name: string, url: string, start: number, size: number): Promise<ArrayBuffer> {
  const bytes = await fetch(url, { headers: { Range: `bytes=${start}-${start + size - 1}` } })
    .then((response) => (response.status === 206 ? response.arrayBuffer() : undefined))
    .catch(() => undefined);
  if (bytes?.byteLength === size) return bytes;
  throw new InputError(
    `The server no longer gives ${name}.`,
    "Run `sightline open` again, or drop the file here.",
  );
}

export function openFile({ name, location, start, size }: FileRef): ByteSource {
  if ("path" in location) throw new TypeError(`a browser cannot open ${location.path}`);
  return {
    size,
    async readInto(offset, target) {
      if (!target.length) return;
      const reading =
        "blob" in location
          ? readBlob(name, location.blob, start + offset, target.length)
          : readUrl(name, location.url, start + offset, target.length);
      target.set(new Uint8Array(await reading));
    },
  };
}

export function blobFile(name: string, blob: Blob): FileRef {
  return { name, location: { blob }, start: 0, size: blob.size };
}
