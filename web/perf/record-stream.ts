// Reads the records of a perf.data in one pass, and hands each record to a callback. The pass seeks over the
// trace, which lies in buffers that each follow an AUXTRACE record. It unpacks compressed records, and goes
// on after damage where it can.
//
// A header's `form` is "file" for a finished perf.data, "pipe" for the output of `perf record -o -`, and
// "killed" if perf never finished the file.

import { letEventLoopRun } from "../base/event-loop.ts";
import type { Extent } from "../base/interval.ts";
import type { Inflater } from "../core/inflater.ts";
import { type ByteSource, readRange } from "../io/byte-source.ts";
import { AuxtracePrefetcher } from "./auxtrace-prefetcher.ts";
import { CompressedRecords } from "./compressed-records.ts";
import type { FileHeader } from "./header.ts";
import { MAX_PERF_RECORD_BYTES } from "./record-header.ts";
import { RecordSearch } from "./record-search.ts";
import {
  MAX_RECORD_BYTES,
  type RecordHandler,
  type SampleRunHandler,
  type SplitOptions,
  type SplitResult,
  splitRecords,
} from "./record-split.ts";
import { FIRST_SIMPLEPERF_FEATURE } from "./simpleperf.ts";

/** Says why the records stop early (the file is cut short, or damaged), and at which file offset. */
export interface EarlyEnd {
  kind: "cut" | "damaged";
  offset: number;
}

export interface StreamOptions {
  /** Creates a zstd decompressor, which a capture of `perf record -z` needs. */
  zstd(): Inflater;
  /** The file offsets of the AUXTRACE records, as perf's index states them. */
  auxtraceOffsets?: readonly number[];
  /**
   * Whether each read may overwrite the bytes of the one before, which is faster. The handler must keep none.
   */
  reusesBuffer?: boolean;
  handleSampleRun?: SampleRunHandler;
  /** Is called with each damaged range of the file after which intact records were found again. */
  onSkip?(skipped: Extent): void;
  /**
   * Is called between reads with the share that has been read, from 0 to 1. It can throw to stop the pass.
   */
  onProgress?(share: number): void | Promise<void>;
}

/** The read after a seek is small, as more trace may follow a few records on. Each further read doubles. */
const MIN_READ_BYTES = 32 << 10;
const MAX_READ_BYTES = MAX_RECORD_BYTES;
/**
 * Where every read is costly, skipping less trace than this does not count as a seek, so reads stay large.
 */
const MIN_COSTLY_SEEK_BYTES = 192 << 10;
const MAX_TRACE_BUFFER_BYTES = 2 ** 32;
const TEXT_PROBE_BYTES = 64;
const [TAB, LINE_FEED, CARRIAGE_RETURN, SPACE] = new TextEncoder().encode("\t\n\r ");

/**
 * Android's simpleperf writes larger records than perf. Its files are recognized by their feature numbers. A
 * killed file has no features, so it may be simpleperf's too.
 */
function recordLimits({ form, features, dataEnd }: FileHeader, fileSize: number): SplitOptions {
  const mayBeSimpleperf =
    form === "killed" || features.some((feature) => feature >= FIRST_SIMPLEPERF_FEATURE);
  return {
    maxRecordBytes: mayBeSimpleperf ? MAX_RECORD_BYTES : MAX_PERF_RECORD_BYTES,
    // A record whose trace reaches past `maxEnd` counts as damaged. A finished file says where its records
    // end, which is past `fileSize` if the file was cut short. Other forms do not say, and can be cut
    // anywhere inside a trace buffer.
    maxEnd: form === "file" ? Math.max(dataEnd, fileSize) : fileSize + MAX_TRACE_BUFFER_BYTES,
  };
}

function readerWithOneBuffer(source: ByteSource): (offset: number, size: number) => Promise<Uint8Array> {
  let buffer = new Uint8Array();
  return async (offset, size) => {
    if (buffer.length < size) buffer = new Uint8Array(size);
    const bytes = buffer.subarray(0, size);
    await source.readInto(offset, bytes);
    return bytes;
  };
}

async function isTextAt(source: ByteSource, offset: number): Promise<boolean> {
  const bytes = await readRange(source, offset, TEXT_PROBE_BYTES);
  return bytes.every(
    (byte) => byte >= SPACE || byte === TAB || byte === LINE_FEED || byte === CARRIAGE_RETURN,
  );
}

/** Judges why the records stopped at `offset`. It returns undefined if nothing is missing. */
async function explainEnd(
  source: ByteSource,
  header: FileHeader,
  offset: number,
  isDamaged: boolean,
): Promise<EarlyEnd | undefined> {
  if (offset === header.dataEnd) return undefined;
  const end = Math.min(header.dataEnd, source.size);
  // When perf's standard error shares the pipe, its closing messages follow the records.
  if (header.form === "pipe" && offset < end && (await isTextAt(source, offset))) return undefined;
  const mayBeCut = header.form !== "file" || header.dataEnd > source.size;
  if (mayBeCut && !isDamaged) return { kind: "cut", offset: source.size };
  return { kind: "damaged", offset: Math.min(offset, end) };
}

/**
 * Hands on the records, and yields after each read so that the caller can do other work or stop. The
 * generator's return value is undefined if the records end where they should.
 */
export async function* walkRecords(
  source: ByteSource,
  header: FileHeader,
  options: StreamOptions,
  handle: RecordHandler,
): AsyncGenerator<undefined, EarlyEnd | undefined> {
  const { handleSampleRun } = options;
  const compressed = new CompressedRecords(() => options.zstd(), handle, handleSampleRun);

  const end = Math.min(header.dataEnd, source.size);
  const prefetcher = new AuxtracePrefetcher(source, options.auxtraceOffsets ?? [], end);
  const search = new RecordSearch(source, end, options.auxtraceOffsets);
  const splitOptions = { ...recordLimits(header, source.size), stopsAfterCompressed: true, handleSampleRun };
  const read = options.reusesBuffer ? readerWithOneBuffer(source) : readRange.bind(undefined, source);
  // Only a source whose reads are costly, a browser's Blob, has `readExtentsInto`.
  const minSeekBytes = source.readExtentsInto ? MIN_COSTLY_SEEK_BYTES : 0;
  let offset = header.dataStart;
  let readBytes = MIN_READ_BYTES;
  let isDamaged = false;

  /** Hands on the records in `bytes`, which lie at `offset`, and those that any of them unpacks to. */
  async function* splitAndUnpack(bytes: Uint8Array): AsyncGenerator<undefined, SplitResult> {
    let consumed = 0;
    for (;;) {
      const split = splitRecords(bytes.subarray(consumed), offset + consumed, handle, splitOptions);
      consumed += split.consumed;
      if (!split.compressed) return { ...split, consumed };
      const { type, body, end: recordEnd } = split.compressed;
      for (const _chunk of compressed.unpack(type, body, recordEnd)) {
        await letEventLoopRun();
        await options.onProgress?.(recordEnd / end);
        yield;
      }
    }
  }

  try {
    while (offset < end && !isDamaged) {
      await options.onProgress?.(offset / end);
      // The read size is at its minimum at the start and after a seek, which is when the next AUXTRACE record
      // is likely to be near.
      const prefetched =
        readBytes === MIN_READ_BYTES ? await prefetcher.readToNextAuxtrace(offset) : undefined;
      const bytes = prefetched ?? (await read(offset, Math.min(readBytes, end - offset)));
      const split = yield* splitAndUnpack(bytes);
      // The read reached the end of the data, and still did not hold one whole record.
      const recordPassesEnd = split.consumed === 0 && !split.isDamaged && offset + bytes.length === end;
      // More bytes are consumed than were read if the trace of the last record reaches beyond them.
      const isSeek = split.consumed > bytes.length + minSeekBytes;
      offset += split.consumed;
      readBytes = isSeek ? MIN_READ_BYTES : Math.min(2 * readBytes, MAX_READ_BYTES);

      // A record that passes the end is cut short or has a damaged size. If the size is damaged, other
      // records follow.
      if (split.isDamaged || recordPassesEnd) {
        const next = await search.findRecordAfter(offset);
        if (next !== undefined) {
          options.onSkip?.({ offset, size: next - offset });
          offset = next;
        } else if (recordPassesEnd) {
          break;
        } else {
          isDamaged = true;
        }
      }
      yield;
    }
  } finally {
    compressed.close();
  }

  if (compressed.damagedOffset !== undefined) return { kind: "damaged", offset: compressed.damagedOffset };
  return explainEnd(source, header, offset, isDamaged);
}
