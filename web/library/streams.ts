import type { Sink } from "../export/exporter.ts";

/** What `produce` writes, as it is asked for. Leaving early aborts the signal that it is given. */
export async function* bytesOf(
  produce: (write: Sink, stopped: AbortSignal) => Promise<unknown>,
): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const [reader, writer, encoder] = [readable.getReader(), writable.getWriter(), new TextEncoder()];
  const stopping = new AbortController();
  const write: Sink = (data) => writer.write(typeof data === "string" ? encoder.encode(data) : data);
  produce(write, stopping.signal)
    .then(
      () => writer.close(),
      (error: unknown) => writer.abort(error),
    )
    // The reader has left.
    .catch(() => {});
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    stopping.abort();
    await reader.cancel().catch(() => {});
  }
}
