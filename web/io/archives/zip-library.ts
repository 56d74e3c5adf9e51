/** zip.js, set up to read byte sources. */
import { configure, Reader } from "@zip.js/zip.js/lib/zip-core-custom.js";
import { type ByteSource, readRange } from "../byte-source.ts";

export { ZipReader, ZipWriter } from "@zip.js/zip.js/lib/zip-core-custom.js";

configure({ useWebWorkers: false, chunkSize: 1 << 20 });

const LARGEST_DIRECTORY = 64 << 20;

export class SourceReader extends Reader<ByteSource> {
  constructor(
    private readonly source: ByteSource,
    private readonly onRead?: (size: number) => void,
  ) {
    super(source);
    this.size = source.size;
  }

  override async readUint8Array(offset: number, size: number): Promise<Uint8Array<ArrayBuffer>> {
    if (size > LARGEST_DIRECTORY || offset < 0) throw new RangeError("not a part of a zip");
    this.onRead?.(size);
    return readRange(this.source, offset, size);
  }
}
