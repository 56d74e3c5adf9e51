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
    // Not from Node's pool, so that `.buffer` is the capture and nothing else.
    const out = Buffer.allocUnsafeSlow(this.size);
    let at = 0;
    for (const part of this.parts) {
      out.set(part, at);
      at += part.length;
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
    for (let done = 0; done < data.length;) {
      done += writeSync(this.descriptor, data, done, data.length - done, position + done);
    }
  }
}
