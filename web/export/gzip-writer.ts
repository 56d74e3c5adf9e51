// Compresses the output of the pprof export with gzip, using the streams that both browsers and Node have.
// The compressed bytes go to a sink, which is the function that receives an export's output, part by part.

import type { Sink } from "./exporter.ts";

export class GzipWriter {
  private readonly input: WritableStreamDefaultWriter<Uint8Array<ArrayBuffer>>;
  /** This resolves when all compressed bytes have reached the sink, and rejects with the sink's error. */
  private readonly outputDone: Promise<void>;

  constructor(sink: Sink) {
    const { readable, writable } = new CompressionStream("gzip");
    this.input = writable.getWriter();
    this.outputDone = readable.pipeTo(new WritableStream<Uint8Array>({ write: (bytes) => sink(bytes) }));
    // A failure must not count as unhandled, because the next `write` or `close` reports it.
    this.outputDone.catch(() => {});
  }

  async write(bytes: Uint8Array): Promise<void> {
    await this.preferSinkError(this.input.write(bytes as Uint8Array<ArrayBuffer>));
  }

  async close(): Promise<void> {
    await this.preferSinkError(this.input.close());
    await this.outputDone;
  }

  /**
   * When the sink fails, the input fails too. Only the sink's error names the cause, so that error is thrown
   * if there is one.
   */
  private async preferSinkError(inputStep: Promise<void>): Promise<void> {
    try {
      await inputStep;
    } catch (inputError) {
      await this.outputDone;
      throw inputError;
    }
  }
}
