/** The fastest ways to a Blob's bytes. Each read is a call to another process. */

const MIN_STREAMED = 256 << 10;
const SCRATCH_BYTES = 1 << 20;
const STALL_MS = 500;

/** A stream takes over the buffer that it fills, so it cannot be given the target, which may be WASM memory. */
let spare: ArrayBuffer | undefined;

/**
 * Twice as fast as `arrayBuffer`, whose fresh pages cost more than the reading. Returns how far it has come:
 * not every browser has such streams.
 */
async function streamInto(blob: Blob, target: Uint8Array): Promise<number> {
  let [done, doneBefore] = [0, -1];
  let scratch = spare ?? new ArrayBuffer(SCRATCH_BYTES);
  let watchdog: ReturnType<typeof setInterval> | undefined;
  spare = undefined;
  try {
    const reader = blob.stream().getReader({ mode: "byob" });
    // It also holds the reader: Chromium collects a stream that nothing holds, and a waiting read then never ends.
    watchdog = setInterval(() => {
      if (done === doneBefore) reader.cancel().catch(() => {});
      doneBefore = done;
    }, STALL_MS);
    while (done < target.length) {
      const { value } = await reader.read(new Uint8Array(scratch));
      if (!value?.length) return done;
      target.set(value, done);
      done += value.length;
      scratch = value.buffer;
    }
    spare = scratch;
  } catch {
    // If the file is at fault, the plain read that follows fails too.
  } finally {
    clearInterval(watchdog);
  }
  return done;
}

/** `target` has the Blob's size. */
export async function readBlob(blob: Blob, target: Uint8Array): Promise<void> {
  const done = target.length >= MIN_STREAMED ? await streamInto(blob, target) : 0;
  if (done === target.length) return;
  const rest = done ? blob.slice(done) : blob;
  const bytes = await rest.arrayBuffer();
  if (done + bytes.byteLength < target.length) throw new RangeError("the file has shrunk");
  target.set(new Uint8Array(bytes), done);
}
