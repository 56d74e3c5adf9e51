// Exporters push their output into a function (a `Sink`), and users of the library's `export` method pull
// that output with `for await`. This file connects the pushing side to the pulling side.

import type { Sink } from "../export/exporter.ts";

/**
 * Yields what `produce` writes. Each write waits until the reader asks for more, so little is held in memory.
 * If the reader leaves its loop early, the signal that `produce` was given is aborted.
 */
export async function* streamWrittenBytes(
  produce: (write: Sink, stopped: AbortSignal) => Promise<unknown>,
): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
  const reader = readable.getReader();
  const writer = writable.getWriter();
  const encoder = new TextEncoder();
  const stopping = new AbortController();
  const write: Sink = (data) => writer.write(typeof data === "string" ? encoder.encode(data) : data);
  produce(write, stopping.signal)
    .then(
      () => writer.close(),
      (error: unknown) => writer.abort(error),
    )
    // Closing fails if the reader has left, and then there is nobody to tell.
    .catch(() => {});
  try {
    for (;;) {
      const { done, value } = await reader.read();
      if (done) return;
      yield value;
    }
  } finally {
    stopping.abort();
    await reader.cancel().catch(() => {});
  }
}
