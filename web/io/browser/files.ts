// Opens files for reading by ranges in a browser. A file is either a Blob, such as a file that the user has
// dropped on the page, or a URL. A FileRef describes `size` bytes from `start` on in such a file, and a
// ByteSource reads those bytes. An extent is an offset and a size.

import { InputError } from "../../base/input-error.ts";
import type { Extent } from "../../base/interval.ts";
import type { ByteSource } from "../byte-source.ts";
import type { FileRef, UrlLocation } from "../platform.ts";
import { readBlob } from "./blobs.ts";
import { readUrl } from "./http.ts";

/** The name, in the browser's Cache Storage, of the cache of downloaded binaries. */
export const DOWNLOADS_CACHE = "sightline-downloads";

function openUrl(location: UrlLocation, { start, size }: FileRef): ByteSource {
  return { size, readInto: (offset, target) => readUrl(location, start + offset, target) };
}

function openBlob(blob: Blob, { name, start, size }: FileRef): ByteSource {
  const slice = (extent: Extent): Blob =>
    blob.slice(start + extent.offset, start + extent.offset + extent.size);

  async function read(part: Blob, target: Uint8Array): Promise<void> {
    try {
      await readBlob(part, target);
    } catch {
      throw new InputError(
        `The browser cannot read ${name}: it has changed or moved, or it belongs to another user.`,
        "Drop it again. perf writes files that only their owner can read.",
      );
    }
  }

  return {
    size,
    async readInto(offset, target) {
      if (target.length) await read(slice({ offset, size: target.length }), target);
    },
    // Each read of a Blob is a call to another process, so the extents are joined into one Blob and read at
    // once.
    readExtentsInto: (extents, target) =>
      read(extents.length === 1 ? slice(extents[0]) : new Blob(extents.map(slice)), target),
  };
}

export function openFile(file: FileRef): ByteSource {
  const { location } = file;
  // The location has a `path` (under Node alone), a `url` or a `blob`.
  if ("path" in location) throw new TypeError(`a browser cannot open ${location.path}`);
  return "url" in location ? openUrl(location, file) : openBlob(location.blob, file);
}

export function blobFile(name: string, blob: Blob): FileRef {
  return { name, location: { blob }, start: 0, size: blob.size };
}
