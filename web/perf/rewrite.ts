// Rewrites a perf.data for sharing: its compressed records are unpacked, and its samples can be replaced by
// ones without the copies of stack memory that `--call-graph dwarf` makes, which can hold private data. perf
// can read the result if it could read the original. `rewriteRecords` produces the new data section, the
// caller stores it, and `replaceDataSection` puts the rest of the old file around it.

import type { Extent } from "../base/interval.ts";
import { type ByteSource, concatBytes, concatSources, readChunks, readRange } from "../io/byte-source.ts";
import { FieldReader } from "../io/fields.ts";
import { EventTable } from "./events.ts";
import { HEADER_AUXTRACE } from "./features.ts";
import { FILE_SECTION_BYTES, type FileHeader, readHeader } from "./header.ts";
import { encodeRecordHeader, RECORD_HEADER_BYTES, SIZE_OFFSET, trailingBytes } from "./record-header.ts";
import { type StreamOptions, walkRecords } from "./record-stream.ts";
import { RecordType, SimpleperfType } from "./record-types.ts";

/** The byte offsets of fields of `struct perf_file_header` in tools/perf/util/header.h. */
const FileHeaderOffset = { ATTR_SIZE: 16, ATTRS_OFFSET: 24, ATTRS_SIZE: 32, DATA_SIZE: 48 } as const;

/**
 * Compressed records are dropped because the records inside them are written by themselves. The
 * UNWINDING_RESULT of Android's simpleperf is dropped because it can hold stack memory.
 */
const DROPPED_TYPES: readonly number[] = [
  RecordType.COMPRESSED,
  RecordType.COMPRESSED2,
  SimpleperfType.UNWINDING_RESULT,
];

/**
 * Damaged bytes could hold private data, so they become a header of zeros, which a reader reports as damage.
 */
const DAMAGE_MARKER = new Uint8Array(RECORD_HEADER_BYTES);

/** Rewritten records, and the trace in the old file that follows the last of them. */
interface RecordRun {
  /** A sample whose replacement has yet to be fetched is undefined. */
  records: (Uint8Array | undefined)[];
  trace?: Extent;
}

/** Hands out one record at a time from chunks that each have whole records. */
class RecordQueue {
  private bytes: Uint8Array = new Uint8Array();

  constructor(private readonly chunks: AsyncIterator<Uint8Array>) {}

  /** Returns no bytes for a record that is only a header, and once the chunks have run out. */
  async next(): Promise<Uint8Array> {
    while (this.bytes.length === 0) {
      const chunk = await this.chunks.next();
      if (chunk.done) return this.bytes;
      this.bytes = chunk.value;
    }
    const size = FieldReader.of(this.bytes).at(SIZE_OFFSET).u16();
    const record = this.bytes.subarray(0, size > RECORD_HEADER_BYTES ? size : 0);
    this.bytes = this.bytes.subarray(size);
    return record;
  }
}

/**
 * Yields the bytes of the new data section. `newSamples`, if given, has a replacement for each SAMPLE record,
 * in the order of the file. A replacement that is only a header drops the sample.
 */
export async function* rewriteRecords(
  source: ByteSource,
  options: StreamOptions,
  newSamples?: AsyncIterator<Uint8Array>,
): AsyncGenerator<Uint8Array> {
  const header = await readHeader(source, new EventTable());
  const replacements = newSamples && new RecordQueue(newSamples);
  // `walkRecords` calls `rewriteRecord` for each record, and yields after each read of the file. A callback
  // cannot yield, so its output waits in these two lists until `walkRecords` does.
  let runs: RecordRun[] = [];
  let records: RecordRun["records"] = [];

  function endRun(trace?: Extent): void {
    runs.push({ records, trace });
    records = [];
  }

  function rewriteRecord(type: number, misc: number, body: FieldReader, end: number): void {
    if (DROPPED_TYPES.includes(type)) return;
    if (replacements && type === RecordType.SAMPLE) {
      records.push(undefined);
      return;
    }
    const recordHeader = { type, misc, size: RECORD_HEADER_BYTES + body.remaining };
    const record = concatBytes([encodeRecordHeader(recordHeader), body.bytes(body.remaining)]);
    records.push(record);
    const traceBytes = trailingBytes(recordHeader, new DataView(record.buffer), /* offset */ 0);
    if (traceBytes) endRun({ offset: end, size: traceBytes });
  }

  const walk = walkRecords(
    source,
    header,
    { ...options, onSkip: () => records.push(DAMAGE_MARKER) },
    rewriteRecord,
  );
  while (true) {
    // Only the last step has a value, and only if the records end before the data section does.
    const { done, value: earlyEnd } = await walk.next();
    if (earlyEnd?.kind === "damaged") records.push(DAMAGE_MARKER);
    endRun();
    for (const run of runs) {
      const parts: Uint8Array[] = [];
      for (const record of run.records) parts.push(record ?? (await replacements!.next()));
      yield concatBytes(parts);
      if (!run.trace) continue;
      const { offset, size } = run.trace;
      yield* readChunks(source, offset, Math.min(source.size, offset + size));
    }
    if (done) return;
    runs = [];
  }
}

/** The new values of 64-bit fields, by their offsets in the old file. */
type Patches = Map<number, number>;

/** Finds the fields that must change when the data section grows by `growth` bytes, which can be negative. */
async function findPatches(source: ByteSource, header: FileHeader, growth: number): Promise<Patches> {
  const { dataStart, dataEnd, features } = header;

  async function readField(offset: number): Promise<number> {
    return offset + 8 <= source.size ? FieldReader.of(await readRange(source, offset, 8)).u64AsNumber() : 0;
  }

  // Each attribute ends in the `perf_file_section` of its IDs. The table of feature sections follows the
  // data.
  const attrSize = await readField(FileHeaderOffset.ATTR_SIZE);
  const attrsOffset = await readField(FileHeaderOffset.ATTRS_OFFSET);
  const attrCount = Math.floor((await readField(FileHeaderOffset.ATTRS_SIZE)) / attrSize);
  const idSections = Array.from(
    { length: attrCount },
    (_, n) => attrsOffset + (n + 1) * attrSize - FILE_SECTION_BYTES,
  );
  const featureSections = features.map((_, n) => dataEnd + n * FILE_SECTION_BYTES);

  // A file that was cut short goes on claiming the bytes that it lacks, so that its readers still report it.
  const patches: Patches = new Map([[FileHeaderOffset.DATA_SIZE, dataEnd - dataStart + growth]]);
  // Each of these fields holds the offset of a section. A section that lies after the data moves by `growth`.
  for (const field of [FileHeaderOffset.ATTRS_OFFSET, ...idSections, ...featureSections]) {
    const sectionOffset = await readField(field);
    if (sectionOffset >= dataEnd) patches.set(field, sectionOffset + growth);
  }

  // The index of the AUXTRACE records would be wrong, so its count becomes zero. perf can do without it.
  if (features.includes(HEADER_AUXTRACE)) {
    const indexOffset = await readField(featureSections[features.indexOf(HEADER_AUXTRACE)]);
    if (indexOffset >= dataEnd) patches.set(indexOffset, 0);
  }
  return patches;
}

/** Patches `bytes`, which were read at `offset` of the old file and may hold only a part of a field. */
function applyPatches(patches: Patches, offset: number, bytes: Uint8Array): void {
  for (const [field, value] of patches) {
    const encoded = new Uint8Array(BigUint64Array.of(BigInt(value)).buffer);
    for (const [n, byte] of encoded.entries()) {
      const index = field + n - offset;
      if (index >= 0 && index < bytes.length) bytes[index] = byte;
    }
  }
}

/**
 * Returns a source that reads like the capture in `source`, but with `records` as its data section. Nothing
 * is copied: each read is passed on to the old header, the new records or the old sections after them.
 */
export async function replaceDataSection(source: ByteSource, records: ByteSource): Promise<ByteSource> {
  const header = await readHeader(source, new EventTable());
  const { dataStart } = header;
  const dataEnd = Math.min(header.dataEnd, source.size);
  const growth = dataStart + records.size - dataEnd;
  // The header of a piped or an unfinished file has no offsets to correct.
  const patches: Patches =
    header.form === "file" ? await findPatches(source, header, growth) : new Map<number, number>();

  function patchedPart(from: number, until: number): ByteSource {
    return {
      size: until - from,
      async readInto(offset, target) {
        await source.readInto(from + offset, target);
        applyPatches(patches, from + offset, target);
      },
    };
  }
  return concatSources([patchedPart(0, dataStart), records, patchedPart(dataEnd, source.size)]);
}
