// Reads a Blob into a given buffer as fast as a browser allows. The bytes of a file that the user has dropped
// on the page are read this way. Each read of a Blob is a call to another process. For a large Blob, a stream
// through one reused buffer is twice as fast as `arrayBuffer`, which spends more time on allocating new
// memory than on reading.

const MIN_STREAMED_BYTES = 256 << 10;
const SCRATCH_BYTES = 1 << 20;
/** A stream that delivers nothing for this long is given up. */
const STALL_MS = 500;

/**
 * A scratch buffer that is kept from one read to the next. It is undefined while a stream is using it. A
 * "byob" (bring your own buffer) stream detaches the buffer that it is given and returns a new object for the
 * same memory. So the stream cannot fill the target directly, which may be WebAssembly memory.
 */
let idleScratch: ArrayBuffer | undefined;

/**
 * Streams the Blob into `target`, and returns how many bytes were filled. The count falls short if the stream
 * stalls or fails, or if the browser has no "byob" streams. The caller then reads the rest with
 * `arrayBuffer`.
 */
async function streamInto(blob: Blob, target: Uint8Array): Promise<number> {
  let filled = 0;
  let filledAtLastCheck = -1;
  let scratch = idleScratch ?? new ArrayBuffer(SCRATCH_BYTES);
  idleScratch = undefined;
  let watchdog: ReturnType<typeof setInterval> | undefined;
  try {
    const reader = blob.stream().getReader({ mode: "byob" });
    // The watchdog cancels a stream that has stalled. It also keeps a reference to the reader: Chromium
    // garbage-collects a stream that nothing refers to, and a pending read then never ends.
    watchdog = setInterval(() => {
      if (filled === filledAtLastCheck) reader.cancel().catch(() => {});
      filledAtLastCheck = filled;
    }, STALL_MS);
    while (filled < target.length) {
      const { value } = await reader.read(new Uint8Array(scratch));
      if (!value?.length) return filled;
      target.set(value, filled);
      filled += value.length;
      scratch = value.buffer;
    }
    idleScratch = scratch;
  } catch {
    // If the file is at fault, the caller's `arrayBuffer` fails too, and reports the error.
  } finally {
    clearInterval(watchdog);
  }
  return filled;
}

/** Fills `target`, which must have the size of the Blob. */
export async function readBlob(blob: Blob, target: Uint8Array): Promise<void> {
  const filled = target.length >= MIN_STREAMED_BYTES ? await streamInto(blob, target) : 0;
  if (filled === target.length) return;
  const rest = filled ? blob.slice(filled) : blob;
  const bytes = await rest.arrayBuffer();
  if (filled + bytes.byteLength < target.length) throw new RangeError("the file has shrunk");
  target.set(new Uint8Array(bytes), filled);
}
