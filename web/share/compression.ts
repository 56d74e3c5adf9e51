// Compresses text that fits into memory, in the zlib format, with the streams that both browsers and Node
// have. It is used for the results that are stored in a shared link or file.

export async function deflateText(text: string): Promise<Uint8Array<ArrayBuffer>> {
  const deflated = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  return new Uint8Array(await new Response(deflated).arrayBuffer());
}

/** Returns a stream that passes bytes on, and fails after more than `maxBytes`. */
function sizeLimit(maxBytes: number): TransformStream<Uint8Array, Uint8Array> {
  let size = 0;
  return new TransformStream({
    transform(chunk, output) {
      size += chunk.length;
      if (size > maxBytes) output.error(new RangeError("too large"));
      else output.enqueue(chunk);
    },
  });
}

/** Returns undefined if the bytes are damaged, or if the text would have more than `maxBytes` bytes. */
export async function inflateText(
  bytes: Uint8Array<ArrayBuffer>,
  maxBytes: number,
): Promise<string | undefined> {
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(inflated.pipeThrough(sizeLimit(maxBytes))).text().catch(() => undefined);
}
