/** Small values, deflated with what browsers and Node both have. */

export async function deflate(text: string): Promise<Uint8Array<ArrayBuffer>> {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** Nothing if the bytes are damaged, which their checksum shows, or would grow beyond `limit`. */
export async function inflate(bytes: Uint8Array<ArrayBuffer>, limit: number): Promise<string | undefined> {
  let size = 0;
  const bounded = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, output) =>
      (size += chunk.length) > limit ? output.error(new RangeError("too large")) : output.enqueue(chunk),
  });
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream.pipeThrough(bounded)).text().catch(() => undefined);
}

const BINARY_CHUNK = 1 << 13;

export function toBase64(bytes: Uint8Array): string {
  let binary = "";
  for (let at = 0; at < bytes.length; at += BINARY_CHUNK)
    binary += String.fromCharCode.apply(null, bytes.subarray(at, at + BINARY_CHUNK) as unknown as number[]);
  return btoa(binary);
}

/** Throws if the text is no Base64. */
export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let n = 0; n < bytes.length; n++) bytes[n] = binary.charCodeAt(n);
  return bytes;
}
