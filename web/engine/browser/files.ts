import { type ByteSource, type Extent, InputError } from "../../perf/source.ts";
import type { FileRef } from "../host.ts";
import { readUrl } from "./http.ts";

export const DOWNLOADS_CACHE = "sightline-downloads";

/** Below this, a stream costs more than it saves. */
const LEAST_STREAMED = 1 << 20;
let spareBuffer: ArrayBuffer | undefined;

/** Reading into a buffer that is used again spares the browser from mapping new memory for every read. */
async function streamInto(reader: ReadableStreamBYOBReader, target: Uint8Array): Promise<void> {
  let buffer = spareBuffer ?? new ArrayBuffer(2 * LEAST_STREAMED);
  spareBuffer = undefined;
  let at = 0;
  // To its end, or the browser keeps what the stream holds.
  for (let next = await reader.read(new Uint8Array(buffer)); next.value; next = await reader.read(new Uint8Array(buffer))) {
    target.set(next.value, at);
    at += next.value.length;
    buffer = next.value.buffer;
    if (next.done) break;
  }
  if (at < target.length) throw new RangeError("the file has shrunk");
  spareBuffer = buffer;
}

function ownBufferReader(blob: Blob): ReadableStreamBYOBReader | undefined {
  try {
    return blob.size < LEAST_STREAMED ? undefined : blob.stream().getReader({ mode: "byob" });
  } catch {
    // Safari has none.
    return undefined;
  }
}

async function readBlob(name: string, blob: Blob, target: Uint8Array): Promise<void> {
  try {
    const reader = ownBufferReader(blob);
    if (reader) await streamInto(reader, target);
    else target.set(new Uint8Array(await blob.arrayBuffer()));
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
    return { size, readInto: async (offset, target) => void (target.length && (await readUrl(location, start + offset, target))) };
  const part = ({ offset, size }: Extent): Blob => location.blob.slice(start + offset, start + offset + size);
  return {
    size,
    readInto: async (offset, target) => void (target.length && (await readBlob(name, part({ offset, size: target.length }), target))),
    gatherInto: (extents, target) => readBlob(name, extents.length === 1 ? part(extents[0]) : new Blob(extents.map(part)), target),
  };
}

export function blobFile(name: string, blob: Blob): FileRef {
  return { name, location: { blob }, start: 0, size: blob.size };
}
