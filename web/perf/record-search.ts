/** Finds where the records go on after a damaged one. perf.data has no sync mark, so several must follow each other. */
import { type ByteSource, readRange } from "../io/byte-source.ts";
import { HEADER_BYTES, headerAt, type RecordHeader, trailingBytes } from "./record-header.ts";
import { FIRST_SIMPLEPERF_TYPE, isKnownType, RecordType } from "./record-types.ts";

/** So many in a row do not occur by chance in trace or in a stack copy. */
const RECORDS_TO_CHECK = 8;
const WINDOW_BYTES = 64 << 10;
/** A header, and the size of what trails its record. */
const PEEK_BYTES = HEADER_BYTES + 8;
/** No kernel sets these bits of `misc`. */
const RESERVED_MISC = 0x0ff8;

/** Stricter than the reader, which takes types that it does not know. */
function usualHeaderAt(view: DataView, at: number): RecordHeader | undefined {
  const header = headerAt(view, at);
  if (!header || !isKnownType(header.type)) return undefined;
  if (header.type >= FIRST_SIMPLEPERF_TYPE) return header;
  const isAligned = header.size % 8 === 0 || header.type > RecordType.ATTR;
  return isAligned && !(header.misc & RESERVED_MISC) ? header : undefined;
}

export class RecordSearch {
  private readonly indexed: ReadonlySet<number>;

  /** `bufferRecords` is perf's index of the AUXTRACE records. */
  constructor(
    private readonly source: ByteSource,
    private readonly end: number,
    bufferRecords: readonly number[] = [],
  ) {
    this.indexed = new Set(bufferRecords);
  }

  /** The offset of the first sound record after the damaged one, or nothing if there is none. */
  async after(damaged: number): Promise<number | undefined> {
    // If only its type is damaged, its size still says where it ends.
    const size = (await this.peek(damaged)).getUint16(6, true);
    if (size >= HEADER_BYTES && (await this.startsRecords(damaged + size))) return damaged + size;
    for (let from = damaged + 1; from < this.end; from += WINDOW_BYTES) {
      const bytes = await readRange(
        this.source,
        from,
        Math.min(WINDOW_BYTES + HEADER_BYTES - 1, this.end - from),
      );
      const view = new DataView(bytes.buffer);
      for (let at = 0; at + HEADER_BYTES <= bytes.length; at++) {
        if (usualHeaderAt(view, at) && (await this.startsRecords(from + at))) return from + at;
      }
    }
    return undefined;
  }

  private async startsRecords(start: number): Promise<boolean> {
    let offset = start;
    for (let count = 0; count < RECORDS_TO_CHECK; count++) {
      if (offset + HEADER_BYTES > this.end) return offset === this.end && count > 0;
      const view = await this.peek(offset);
      const header = usualHeaderAt(view, 0);
      if (!header) return false;
      if (header.type === RecordType.AUXTRACE && this.indexed.has(offset)) return true;
      offset += header.size + trailingBytes(header, view, 0);
    }
    return true;
  }

  /** Beyond the end of the file, it reads zeros. */
  private async peek(offset: number): Promise<DataView> {
    const bytes = new Uint8Array(PEEK_BYTES);
    bytes.set(await readRange(this.source, offset, PEEK_BYTES));
    return new DataView(bytes.buffer);
  }
}
