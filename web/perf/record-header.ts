// Reads and writes `struct perf_event_header` (include/uapi/linux/perf_event.h), with which every record of a
// perf.data begins. The records that Android's simpleperf adds can exceed 64 KiB, so they keep the high 16
// bits of their size in `misc`.

import { FIRST_SIMPLEPERF_TYPE, RecordType } from "./record-types.ts";

export const RECORD_HEADER_BYTES = 8;
const TYPE_OFFSET = 0;
const MISC_OFFSET = 4;
export const SIZE_OFFSET = 6;
/** The largest size that the 16-bit field `size` can hold. */
export const MAX_PERF_RECORD_BYTES = 0xffff;

/** Neither perf nor simpleperf has this many types, so a higher number is taken for damage. */
const TYPES_PER_TOOL = 256;

export interface RecordHeader {
  type: number;
  misc: number;
  /** The size of the record in bytes, with its header. */
  size: number;
}

/** Returns undefined if no record can begin with the bytes at `offset`. */
export function readRecordHeader(view: DataView, offset: number): RecordHeader | undefined {
  const type = view.getUint32(offset + TYPE_OFFSET, true);
  const typeWithinTool = (type & ~FIRST_SIMPLEPERF_TYPE) >>> 0;
  if (type === 0 || typeWithinTool >= TYPES_PER_TOOL) return undefined;
  const misc = view.getUint16(offset + MISC_OFFSET, true);
  let size = view.getUint16(offset + SIZE_OFFSET, true);
  if (type >= FIRST_SIMPLEPERF_TYPE) size += misc * 2 ** 16;
  return size < RECORD_HEADER_BYTES ? undefined : { type, misc, size };
}

/**
 * Returns how many bytes follow the record at `offset` that its size does not count: the trace of an AUXTRACE
 * record, or the data of a TRACING_DATA record. The view must hold the first 8 bytes of the record's body.
 */
export function trailingBytes({ type, size }: RecordHeader, view: DataView, offset: number): number {
  const bodyOffset = offset + RECORD_HEADER_BYTES;
  const bodyBytes = size - RECORD_HEADER_BYTES;
  if (type === RecordType.AUXTRACE && bodyBytes >= 8) return Number(view.getBigUint64(bodyOffset, true));
  // perf's body is a 32-bit size and perhaps padding, and the data follows it, padded to 8 bytes. Old
  // versions of simpleperf put the data inside a longer body, so nothing follows theirs.
  if (type === RecordType.TRACING_DATA && bodyBytes >= 4 && bodyBytes <= 8) {
    return Math.ceil(view.getUint32(bodyOffset, true) / 8) * 8;
  }
  return 0;
}

export function encodeRecordHeader({ type, misc, size }: RecordHeader): Uint8Array {
  const view = new DataView(new ArrayBuffer(RECORD_HEADER_BYTES));
  view.setUint32(TYPE_OFFSET, type, true);
  view.setUint16(MISC_OFFSET, type >= FIRST_SIMPLEPERF_TYPE ? size >>> 16 : misc, true);
  view.setUint16(SIZE_OFFSET, size & MAX_PERF_RECORD_BYTES, true);
  return new Uint8Array(view.buffer);
}
