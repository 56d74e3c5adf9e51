// Splits bytes of a perf.data that are already in memory into records, and hands each record to a callback.
// This is the innermost loop of every pass over the file.

import { FieldReader } from "../io/fields.ts";
import { RECORD_HEADER_BYTES, readRecordHeader, trailingBytes } from "./record-header.ts";
import { RecordType } from "./record-types.ts";

/**
 * `body` is the record without its header. `end` is the file offset after the record, where the trace of an
 * AUXTRACE record begins. It is NaN for a record that was compressed, which has no offset in the file.
 */
export type RecordHandler = (type: number, misc: number, body: FieldReader, end: number) => void;

/**
 * Is called after the handler has had the sample at `sample`, to take any number of the records from `next`
 * on in one go. It returns the offset of the first record that it has left. All offsets count in `view`.
 */
export type SampleRunHandler = (view: DataView, sample: number, next: number) => number;

export interface SplitOptions {
  handleSampleRun?: SampleRunHandler;
  /** A larger record is damaged. */
  maxRecordBytes?: number;
  /** The file offset up to which a record and its trace can reach. */
  maxEnd?: number;
  /** Whether to stop after a compressed record, so that the caller can unpack it before the next record. */
  stopsAfterCompressed?: boolean;
}

export interface SplitResult {
  /**
   * The number of bytes up to the next record that was not handed on. It includes the trace after an AUXTRACE
   * record, so it can be more than the bytes that were given. The caller then seeks over that trace.
   */
  consumed: number;
  /** Whether the split stopped at a damaged record, and not because the bytes ran out. */
  isDamaged: boolean;
  /** The compressed record after which the split has stopped, with the file offset at which it ends. */
  compressed?: { type: number; body: FieldReader; end: number };
}

/** A larger record is taken for damage. Only Android's simpleperf writes records of more than 64 KiB. */
export const MAX_RECORD_BYTES = 4 << 20;

/** Hands on the whole records in `bytes`, whose first byte is at `fileOffset`. */
export function splitRecords(
  bytes: Uint8Array,
  fileOffset: number,
  handle: RecordHandler,
  options: SplitOptions = {},
): SplitResult {
  const {
    maxRecordBytes = MAX_RECORD_BYTES,
    maxEnd = Infinity,
    stopsAfterCompressed,
    handleSampleRun,
  } = options;
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let start = 0;
  while (start + RECORD_HEADER_BYTES <= bytes.length) {
    const header = readRecordHeader(view, start);
    if (!header || header.size > maxRecordBytes) return { consumed: start, isDamaged: true };
    const end = start + header.size;
    if (end > bytes.length) break;
    const next = end + trailingBytes(header, view, start);
    if (fileOffset + next > maxEnd) return { consumed: start, isDamaged: true };
    handle(
      header.type,
      header.misc,
      new FieldReader(view, start + RECORD_HEADER_BYTES, end),
      fileOffset + end,
    );
    if (
      stopsAfterCompressed &&
      (header.type === RecordType.COMPRESSED || header.type === RecordType.COMPRESSED2)
    ) {
      const body = new FieldReader(view, start + RECORD_HEADER_BYTES, end);
      return {
        consumed: next,
        isDamaged: false,
        compressed: { type: header.type, body, end: fileOffset + end },
      };
    }
    start = handleSampleRun && header.type === RecordType.SAMPLE ? handleSampleRun(view, start, next) : next;
  }
  return { consumed: start, isDamaged: false };
}
