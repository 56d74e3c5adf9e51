// Divides the ordinary samples of a perf.data (its PERF_RECORD_SAMPLEs) into segments, which workers can
// decode independently. A segment is a range of whole records that begins and ends with a sample or with a
// deferred call chain.
//
// The records of `perf record -z` can be unpacked only in order. So those that workers need are copied out
// while the file is indexed, and the caller stores the copies in a second file. The offsets of such segments
// count on from the end of the perf.data, as if the second file followed it.

import type { Extent } from "../base/interval.ts";
import { concatBytes } from "../io/byte-source.ts";
import type { FieldReader } from "../io/fields.ts";
import { encodeRecordHeader, RECORD_HEADER_BYTES } from "./record-header.ts";

export interface SampleSegment extends Extent {
  /** How many samples the file has before this segment. */
  firstSample: number;
  /** The records in other segments on which the samples of this one depend. */
  context: Extent[];
}

/** A worker reads and decodes one segment at a time. One of this size stays in the CPU's cache meanwhile. */
export const SAMPLE_SEGMENT_BYTES = 1 << 20;

export class SampleSegmenter {
  readonly segments: SampleSegment[] = [];
  /** The last segment, as long as it can grow. */
  private open?: SampleSegment;
  private unpackedRecords: Uint8Array[] = [];
  /** The offset that the next unpacked record gets. */
  private unpackedEnd: number;

  constructor(
    private readonly fileSize: number,
    private readonly maxSegmentBytes: number,
  ) {
    this.unpackedEnd = fileSize;
  }

  /** The segment of the record that was added last. */
  get current(): SampleSegment {
    return this.segments[this.segments.length - 1];
  }

  /** Whether the records of the current segment were compressed. */
  get isUnpacked(): boolean {
    return this.current.offset >= this.fileSize;
  }

  /** By how many bytes the current segment can still grow. */
  get room(): number {
    return this.maxSegmentBytes - this.current.size;
  }

  /** Adds whole records that directly follow the last one, and that have `room` in its segment. */
  extend(records: Uint8Array): void {
    this.current.size += records.length;
    if (!this.isUnpacked) return;
    this.unpackedRecords.push(records);
    this.unpackedEnd += records.length;
  }

  /**
   * Ends the current segment, because bytes follow that are not records, such as trace or damage. A segment
   * of unpacked records can go on, since those bytes are not copied to the second file.
   */
  interrupt(): void {
    if (this.open && !this.isUnpacked) this.open = undefined;
  }

  /**
   * Adds a record, and returns its offset. `recordEnd` is the file offset after the record, or NaN if it was
   * compressed. `samplesBefore` is the number of samples that the file has before it.
   */
  add(type: number, misc: number, body: FieldReader, recordEnd: number, samplesBefore: number): number {
    const size = RECORD_HEADER_BYTES + body.remaining;
    const isUnpacked = Number.isNaN(recordEnd);
    const end = isUnpacked ? this.keepUnpacked(type, misc, body) : recordEnd;
    const { open } = this;
    if (open && this.isUnpacked === isUnpacked && end - open.offset <= this.maxSegmentBytes) {
      // In the perf.data, the segment then also covers any records of other types that lie before this one.
      open.size = end - open.offset;
    } else {
      this.open = { offset: end - size, size, firstSample: samplesBefore, context: [] };
      this.segments.push(this.open);
    }
    return end - size;
  }

  /** Returns the unpacked records that have been added since the last call, for the caller to store. */
  takeUnpacked(): Uint8Array {
    const bytes = concatBytes(this.unpackedRecords);
    this.unpackedRecords = [];
    return bytes;
  }

  /** Returns the offset after the record. */
  private keepUnpacked(type: number, misc: number, body: FieldReader): number {
    const size = RECORD_HEADER_BYTES + body.remaining;
    this.unpackedRecords.push(encodeRecordHeader({ type, misc, size }), body.copy().bytes(body.remaining));
    this.unpackedEnd += size;
    return this.unpackedEnd;
  }
}
