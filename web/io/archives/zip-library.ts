// Sets up the library zip.js to read from a ByteSource, Sightline's interface for reading a file by ranges.
// This is a module of its own so that zip.ts can load it on demand.

import { configure, Reader } from "@zip.js/zip.js/lib/zip-core-custom.js";
import { type ByteSource, readRange } from "../byte-source.ts";

export { ZipReader, ZipWriter } from "@zip.js/zip.js/lib/zip-core-custom.js";

configure({ useWebWorkers: false, chunkSize: 1 << 20 });

/**
 * The library reads the central directory of a zip in a single read. A larger read than this counts as
 * damage.
 */
const MAX_DIRECTORY_BYTES = 64 << 20;

export class SourceReader extends Reader<ByteSource> {
  /** `onRead` is called with the size of each read, and can throw to stop. */
  constructor(
    private readonly source: ByteSource,
    private readonly onRead?: (size: number) => void,
  ) {
    super(source);
    this.size = source.size;
  }

  override async readUint8Array(offset: number, size: number): Promise<Uint8Array<ArrayBuffer>> {
    if (size > MAX_DIRECTORY_BYTES || offset < 0) throw new RangeError("not a part of a zip");
    this.onRead?.(size);
    return readRange(this.source, offset, size);
  }
}
