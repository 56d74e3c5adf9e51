// Turns the output of a streaming writer into a Blob, which the page can then offer as a download, upload, or
// store in IndexedDB. The writers are those of exports to other tools' formats, and of bundles (one file that
// holds a capture with its binaries).

/** The function that a writer calls with each chunk of its output, in order. */
type Sink = (data: string | Uint8Array) => Promise<void>;

/** Runs `write`, and returns all that it has written as `blob`, and its own return value as `result`. */
export async function writeToBlob<Result>(
  write: (sink: Sink) => Promise<Result>,
): Promise<{ blob: Blob; result: Result }> {
  const chunks: Blob[] = [];
  const result = await write((data) => {
    // Each chunk is copied into a Blob of its own as soon as it arrives. A browser can move the data of Blobs
    // to disk, whereas a list of byte arrays would keep all of a large output in memory.
    chunks.push(new Blob([data as BlobPart]));
    return Promise.resolve();
  });
  return { blob: new Blob(chunks), result };
}
