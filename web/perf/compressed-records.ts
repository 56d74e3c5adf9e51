// Unpacks the records that `perf record -z` has compressed. perf writes one zstd frame across many COMPRESSED
// or COMPRESSED2 records, and a record inside the frame can straddle two of them.

import type { Inflater } from "../core/inflater.ts";
import { concatBytes, startsWith } from "../io/byte-source.ts";
import type { FieldReader } from "../io/fields.ts";
import { Signature } from "../io/signatures.ts";
import { RECORD_HEADER_BYTES } from "./record-header.ts";
import { MAX_RECORD_BYTES, type RecordHandler, type SampleRunHandler, splitRecords } from "./record-split.ts";
import { RecordType } from "./record-types.ts";

export class CompressedRecords {
  /** The file offset of the first compressed record that could not be unpacked. Later ones are ignored. */
  damagedOffset?: number;
  private inflater?: Inflater;
  /** The unpacked start of a record whose end is still to come. */
  private partialRecord: Uint8Array = new Uint8Array();

  /** An Inflater is a streaming zstd decompressor. `handle` is called with each unpacked record. */
  constructor(
    private readonly createInflater: () => Inflater,
    private readonly handle: RecordHandler,
    private readonly handleSampleRun?: SampleRunHandler,
  ) {}

  /**
   * Hands on the records in a COMPRESSED or COMPRESSED2 record, which ends at the file offset `end`. One such
   * record can unpack to gigabytes, so this yields after each megabyte or so.
   */
  *unpack(type: number, body: FieldReader, end: number): Generator<undefined> {
    if (this.damagedOffset !== undefined) return;
    const recordOffset = end - body.remaining - RECORD_HEADER_BYTES;
    try {
      // COMPRESSED2 is padded, so it begins with the `data_size` of its payload.
      const payloadBytes = type === RecordType.COMPRESSED2 ? body.u64AsNumber() : body.remaining;
      const payload = body.bytes(payloadBytes);
      // Each thread of `perf record --threads` begins a new frame, without ending the frame before.
      if (startsWith(payload, Signature.ZSTD)) this.close();
      this.inflater ??= this.createInflater();
      for (const chunk of this.inflater.push(payload)) {
        this.splitChunk(chunk);
        yield;
      }
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.damagedOffset = recordOffset;
    }
  }

  /** Frees the memory of the decompressor. */
  close(): void {
    this.inflater?.close();
    this.inflater = undefined;
  }

  private splitChunk(chunk: Uint8Array): void {
    const bytes = concatBytes([this.partialRecord, chunk]);
    const handleUnpacked: RecordHandler = (type, misc, body) => {
      if (type === RecordType.AUXTRACE) throw new RangeError("perf does not compress trace");
      // The last argument is the file offset after the record, which an unpacked record does not have.
      this.handle(type, misc, body, NaN);
    };
    const options = { handleSampleRun: this.handleSampleRun };
    const { consumed, isDamaged } = splitRecords(bytes, /* fileOffset */ 0, handleUnpacked, options);
    this.partialRecord = bytes.subarray(consumed);
    if (isDamaged || this.partialRecord.length > MAX_RECORD_BYTES) throw new RangeError("not a record");
  }
}
