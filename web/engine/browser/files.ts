import { type ByteSource, type Extent, InputError } from "../../perf/source.ts";
import type { FileRef } from "../host.ts";
import { readingAhead } from "./blocks.ts";
import { readUrl } from "./http.ts";

export const DOWNLOADS_CACHE = "sightline-downloads";

/** Only workers have it. */
declare const FileReaderSync: (new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer }) | undefined;

/** Waiting is the fastest way that is safe. A stream into a buffer of our own is faster still, but Chromium can stall it. */
async function readBlob(name: string, blob: Blob, target: Uint8Array, mayWait = false): Promise<void> {
  try {
    const reader = mayWait && typeof FileReaderSync !== "undefined" ? new FileReaderSync() : undefined;
    const bytes = reader?.readAsArrayBuffer(blob) ?? (await blob.arrayBuffer());
    if (bytes.byteLength < target.length) throw new RangeError("the file has shrunk");
    target.set(new Uint8Array(bytes));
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
      void (target.length && (await readBlob(name, part({ offset, size: target.length }), target))),
    gatherInto: readingAhead(size, (extents, target) =>
      readBlob(name, extents.length === 1 ? part(extents[0]) : new Blob(extents.map(part)), target, true),
    ),
  };
}

export function blobFile(name: string, blob: Blob): FileRef {
  return { name, location: { blob }, start: 0, size: blob.size };
}
