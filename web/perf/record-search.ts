// Finds where the records of a perf.data go on after a damaged one. The format has no synchronization mark,
// so an offset is accepted when several plausible records follow each other from there.

import { type ByteSource, readRange } from "../io/byte-source.ts";
import {
  RECORD_HEADER_BYTES,
  readRecordHeader,
  type RecordHeader,
  SIZE_OFFSET,
  trailingBytes,
} from "./record-header.ts";
import { FIRST_SIMPLEPERF_TYPE, isKnownType, RecordType } from "./record-types.ts";

/** This many plausible records in a row do not occur by chance in trace or in a copy of a stack. */
const RECORDS_TO_CHECK = 8;
const WINDOW_BYTES = 64 << 10;
/** A header and the first word of the body are enough to tell where the next record begins. */
const PEEK_BYTES = RECORD_HEADER_BYTES + 8;
/** No kernel sets bits 3 to 11 of `misc`. */
const RESERVED_MISC_BITS = 0x0ff8;

/** This test is stricter than ordinary reading, which accepts types that it does not know. */
function readPlausibleHeader(view: DataView, offset: number): RecordHeader | undefined {
  const header = readRecordHeader(view, offset);
  if (!header || !isKnownType(header.type)) return undefined;
  if (header.type >= FIRST_SIMPLEPERF_TYPE) return header;
  // The kernel pads its records to 8 bytes. perf does not pad all of its own, which have types above ATTR.
  const hasValidSize = header.size % 8 === 0 || header.type > RecordType.ATTR;
  return hasValidSize && !(header.misc & RESERVED_MISC_BITS) ? header : undefined;
}

export class RecordSearch {
  private readonly auxtraceOffsets: ReadonlySet<number>;

  /**
   * `dataEnd` is the file offset at which the records end. `auxtraceOffsets` is perf's own list of the file
   * offsets of its AUXTRACE records, so a record at one of these offsets needs no further proof.
   */
  constructor(
    private readonly source: ByteSource,
    private readonly dataEnd: number,
    auxtraceOffsets: readonly number[] = [],
  ) {
    this.auxtraceOffsets = new Set(auxtraceOffsets);
  }

  /** Returns the file offset of the first intact record after the damaged record, if there is any. */
  async findRecordAfter(damagedOffset: number): Promise<number | undefined> {
    // If only the type of the record is damaged, its size still says where it ends.
    const size = (await this.peek(damagedOffset)).getUint16(SIZE_OFFSET, true);
    if (size >= RECORD_HEADER_BYTES && (await this.startsRecords(damagedOffset + size)))
      return damagedOffset + size;

    for (let windowStart = damagedOffset + 1; windowStart < this.dataEnd; windowStart += WINDOW_BYTES) {
      // Each read overlaps the next, so that a header that straddles two reads is whole in the first.
      const windowBytes = Math.min(WINDOW_BYTES + RECORD_HEADER_BYTES - 1, this.dataEnd - windowStart);
      const bytes = await readRange(this.source, windowStart, windowBytes);
      const view = new DataView(bytes.buffer);
      for (let n = 0; n + RECORD_HEADER_BYTES <= bytes.length; n++) {
        if (readPlausibleHeader(view, n) && (await this.startsRecords(windowStart + n)))
          return windowStart + n;
      }
    }
    return undefined;
  }

  /**
   * Tells whether a chain of plausible records begins at the file offset `start`. A chain shorter than
   * RECORDS_TO_CHECK counts if it ends exactly at the end of the data, or reaches a listed AUXTRACE record.
   */
  private async startsRecords(start: number): Promise<boolean> {
    let offset = start;
    for (let count = 0; count < RECORDS_TO_CHECK; count++) {
      if (offset + RECORD_HEADER_BYTES > this.dataEnd) return offset === this.dataEnd && count > 0;
      const view = await this.peek(offset);
      const header = readPlausibleHeader(view, 0);
      if (!header) return false;
      if (header.type === RecordType.AUXTRACE && this.auxtraceOffsets.has(offset)) return true;
      offset += header.size + trailingBytes(header, view, 0);
    }
    return true;
  }

  /** Reads the start of a record. Bytes beyond the end of the file are zeros. */
  private async peek(offset: number): Promise<DataView> {
    const bytes = new Uint8Array(PEEK_BYTES);
    bytes.set(await readRange(this.source, offset, PEEK_BYTES));
    return new DataView(bytes.buffer);
  }
}
