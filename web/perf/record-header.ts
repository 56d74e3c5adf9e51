/** `struct perf_event_header`, with which every record begins. */
import { FIRST_SIMPLEPERF_TYPE, RecordType } from "./record-types.ts";

export const HEADER_BYTES = 8;

export interface RecordHeader {
  type: number;
  misc: number;
  /** With the header. */
  size: number;
}

/** Nothing for bytes that no record begins with. */
export function headerAt(view: DataView, at: number): RecordHeader | undefined {
  const type = view.getUint32(at, true);
  if (type === 0 || (type & ~FIRST_SIMPLEPERF_TYPE) >>> 0 >= 256) return undefined;
  const misc = view.getUint16(at + 4, true);
  // simpleperf keeps the high half of the size in `misc`.
  const size = view.getUint16(at + 6, true) + (type >= FIRST_SIMPLEPERF_TYPE ? misc * 0x10000 : 0);
  return size < HEADER_BYTES ? undefined : { type, misc, size };
}

/** The bytes after a record that its size does not count. The view must hold the first 8 bytes of its body. */
export function trailingBytes({ type, size }: RecordHeader, view: DataView, at: number): number {
  const [body, bodyBytes] = [at + HEADER_BYTES, size - HEADER_BYTES];
  if (type === RecordType.AUXTRACE && bodyBytes >= 8) return Number(view.getBigUint64(body, true));
  // Old versions of simpleperf put this one's data inside it.
  if (type === RecordType.TRACING_DATA && bodyBytes >= 4 && bodyBytes <= 8)
    return Math.ceil(view.getUint32(body, true) / 8) * 8;
  return 0;
}

export function encodeHeader({ type, misc, size }: RecordHeader): Uint8Array {
  const view = new DataView(new ArrayBuffer(HEADER_BYTES));
  view.setUint32(0, type, true);
  view.setUint16(4, type >= FIRST_SIMPLEPERF_TYPE ? size >>> 16 : misc, true);
  view.setUint16(6, size & 0xffff, true);
  return new Uint8Array(view.buffer);
}
