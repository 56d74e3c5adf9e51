// Collects the output of a streaming writer, such as that of a bundle or an export, in a Blob.

type Sink = (data: string | Uint8Array) => Promise<void>;

/**
 * Returns what `write` has written, and what it has returned. Each chunk becomes a Blob at once, because a browser
 * can keep large Blobs on disk.
 */
export async function writeToBlob<Result>(
  write: (sink: Sink) => Promise<Result>,
): Promise<{ blob: Blob; result: Result }> {
  const chunks: Blob[] = [];
  const result = await write((data) => {
    chunks.push(new Blob([data as BlobPart]));
    return Promise.resolve();
  });
  return { blob: new Blob(chunks), result };
}
