import type { Extent } from "../base/interval.ts";
import type { Inflater } from "../core/inflater.ts";
import { type ByteSource, readRange, startsWith } from "../io/byte-source.ts";
import { Fields } from "../io/fields.ts";
import { AuxtracePrefetcher } from "./auxtrace-prefetcher.ts";
import type { Header } from "./header.ts";
import { HEADER_BYTES, headerAt, trailingBytes } from "./record-header.ts";
import { RecordSearch } from "./record-search.ts";
import { RecordType } from "./record-types.ts";

/** `end` is the file offset after the record, where an AUXTRACE record's trace begins; NaN for a compressed one. */
export type RecordHandler = (type: number, misc: number, body: Fields, end: number) => void;

/** Why the records stop before they should, and at which file offset. */
export interface Break {
  kind: "cut" | "damaged";
  offset: number;
}

export interface StreamOptions {
  zstd(): Inflater;
  /** Where the AUXTRACE records are said to lie. */
  bufferRecords?: readonly number[];
  /** Called with damaged bytes, after which the records go on. */
  onSkip?(skipped: Extent): void;
  /** Called between reads, with the share of the file that is behind. Throw to stop. */
  onProgress?(share: number): void | Promise<void>;
}

export const ZSTD_MAGIC = "\x28\xb5\x2f\xfd";
/** A read after a seek is small, because more trace may follow a few records on. */
const [SMALLEST_READ, LARGEST_READ] = [32 << 10, 4 << 20];
/** Where every read is dear, less trace than this is read through rather than skipped. */
const MIN_DEAR_SEEK = 192 << 10;
/** No trace buffer is larger. */
const LARGEST_BUFFER = 2 ** 32;
const FIRST_SIMPLEPERF_FEATURE = 128;

interface Stop {
  at: number;
  damaged: boolean;
}

/** What a record can have. One that goes beyond it is damaged. */
interface Bounds {
  largestRecord: number;
  /** The file offset up to which its trace can reach. */
  farthest: number;
}

function boundsOf({ form, features, dataEnd }: Header, fileSize: number): Bounds {
  const mayBeSimpleperf =
    form === "killed" || features.some((feature) => feature >= FIRST_SIMPLEPERF_FEATURE);
  return {
    largestRecord: mayBeSimpleperf ? LARGEST_READ : 0xffff,
    // Only a finished file says where its records end.
    farthest: form === "file" ? Math.max(dataEnd, fileSize) : fileSize + LARGEST_BUFFER,
  };
}

/** Hands on the whole records in `bytes`, which lie at `origin`. It can stop beyond their end. */
export function splitRecords(
  bytes: Uint8Array,
  origin: number,
  handle: RecordHandler,
  { largestRecord, farthest }: Bounds = { largestRecord: LARGEST_READ, farthest: Infinity },
): Stop {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let at = 0;
  while (at + HEADER_BYTES <= bytes.length) {
    const header = headerAt(view, at);
    if (!header || header.size > largestRecord) return { at, damaged: true };
    const end = at + header.size;
    if (end > bytes.length) break;
    const trailing = trailingBytes(header, view, at);
    if (origin + end + trailing > farthest) return { at, damaged: true };
    handle(header.type, header.misc, new Fields(view, at + HEADER_BYTES, end), origin + end);
    at = end + trailing;
  }
  return { at, damaged: false };
}

/** perf's `-z` writes one zstd frame across many records, and a record inside it can straddle them. */
class CompressedRecords {
  damagedAt?: number;
  private inflater?: Inflater;
  private rest: Uint8Array = new Uint8Array();

  constructor(
    private readonly options: StreamOptions,
    private readonly handle: RecordHandler,
  ) {}

  add(type: number, body: Fields, end: number): void {
    if (this.damagedAt !== undefined) return;
    const start = end - body.remaining - HEADER_BYTES;
    try {
      const payload = body.bytes(type === RecordType.COMPRESSED2 ? body.size() : body.remaining);
      // Each thread of `perf record --threads` begins a frame of its own, and the one before is never closed.
      if (startsWith(payload, ZSTD_MAGIC)) this.close();
      for (const chunk of (this.inflater ??= this.options.zstd()).push(payload)) this.split(chunk);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.damagedAt = start;
    }
  }

  close(): void {
    this.inflater?.close();
    this.inflater = undefined;
  }

  private split(chunk: Uint8Array): void {
    const bytes = new Uint8Array(this.rest.length + chunk.length);
    bytes.set(this.rest);
    bytes.set(chunk, this.rest.length);
    const stop = splitRecords(bytes, 0, (type, misc, body) => {
      if (type === RecordType.AUXTRACE) throw new RangeError("perf does not compress trace");
      this.handle(type, misc, body, NaN);
    });
    this.rest = bytes.subarray(stop.at);
    if (stop.damaged || this.rest.length > LARGEST_READ) throw new RangeError("not a record");
  }
}

/** When its standard error shares the pipe, perf's last words follow the records. */
async function isTextFrom(source: ByteSource, offset: number): Promise<boolean> {
  const bytes = await readRange(source, offset, 64);
  return bytes.every((byte) => byte >= 0x20 || byte === 0x0a || byte === 0x09 || byte === 0x0d);
}

/** Reads the records in one pass that seeks over the trace. */
export async function streamRecords(...args: Parameters<typeof walkRecords>): Promise<Break | undefined> {
  for (const walk = walkRecords(...args); ;) {
    const { done, value } = await walk.next();
    if (done) return value;
  }
}

/** The same, with a pause after each read. */
export async function* walkRecords(
  source: ByteSource,
  header: Header,
  options: StreamOptions,
  handle: RecordHandler,
): AsyncGenerator<undefined, Break | undefined> {
  const compressed = new CompressedRecords(options, handle);
  const handleOuter: RecordHandler = (type, misc, body, end) => {
    handle(type, misc, body, end);
    if (type === RecordType.COMPRESSED || type === RecordType.COMPRESSED2) compressed.add(type, body, end);
  };

  const end = Math.min(header.dataEnd, source.size);
  const prefetcher = new AuxtracePrefetcher(source, options.bufferRecords ?? [], end);
  const minSeek = source.gatherInto ? MIN_DEAR_SEEK : 0;
  const search = new RecordSearch(source, end, options.bufferRecords);
  const bounds = boundsOf(header, source.size);
  const mayBeCut = header.form !== "file" || header.dataEnd > source.size;
  let offset = header.dataStart;
  let damaged = false;
  try {
    for (let size = SMALLEST_READ; offset < end && !damaged;) {
      await options.onProgress?.(offset / end);
      const foreseen = size === SMALLEST_READ ? await prefetcher.from(offset) : undefined;
      const bytes = foreseen ?? (await readRange(source, offset, Math.min(size, end - offset)));
      const stop = splitRecords(bytes, offset, handleOuter, bounds);
      const reachesBeyondEnd = stop.at === 0 && !stop.damaged && offset + bytes.length === end;
      damaged = stop.damaged;
      offset += stop.at;
      size = stop.at > bytes.length + minSeek ? SMALLEST_READ : Math.min(2 * size, LARGEST_READ);
      const next = damaged || reachesBeyondEnd ? await search.after(offset) : undefined;
      if (next !== undefined) {
        options.onSkip?.({ offset, size: next - offset });
        [offset, damaged] = [next, false];
      } else if (reachesBeyondEnd) break;
      yield;
    }
  } finally {
    compressed.close();
  }

  if (compressed.damagedAt !== undefined) return { kind: "damaged", offset: compressed.damagedAt };
  if (offset === header.dataEnd) return undefined;
  if (header.form === "pipe" && offset < end && (await isTextFrom(source, offset))) return undefined;
  const isCut = !damaged && mayBeCut;
  return isCut ? { kind: "cut", offset: source.size } : { kind: "damaged", offset: Math.min(offset, end) };
}
