// The destinations to which a simulated perf.data can be written: memory for the tests, or a file for
// captures that are too large for memory.

import { writeSync } from "node:fs";

export interface Sink {
  /** The number of bytes appended. */
  readonly size: number;
  append(data: Uint8Array): void;
  /** Overwrites the beginning, as perf does with its header once it knows the sizes. */
  rewriteStart(data: Uint8Array): void;
}

export class MemorySink implements Sink {
  size = 0;
  private readonly parts: Uint8Array[] = [];
  private start: Uint8Array = new Uint8Array();

  append(data: Uint8Array): void {
    this.parts.push(data);
    this.size += data.length;
  }

  rewriteStart(data: Uint8Array): void {
    this.start = data;
  }

  toBuffer(): Buffer<ArrayBuffer> {
    // This allocation bypasses Node's pool, so that `.buffer` holds the capture and nothing else.
    const out = Buffer.allocUnsafeSlow(this.size);
    let offset = 0;
    for (const part of this.parts) {
      out.set(part, offset);
      offset += part.length;
    }
    out.set(this.start);
    return out;
  }
}

export class FileSink implements Sink {
  size = 0;

  constructor(private readonly descriptor: number) {}

  append(data: Uint8Array): void {
    this.writeAt(this.size, data);
    this.size += data.length;
  }

  rewriteStart(data: Uint8Array): void {
    this.writeAt(0, data);
  }

  private writeAt(position: number, data: Uint8Array): void {
    let written = 0;
    while (written < data.length) {
      written += writeSync(this.descriptor, data, written, data.length - written, position + written);
    }
  }
}
