// Lays out encoded records as a perf.data file or pipe stream: the header, the event attributes, the data and
// the feature sections (tools/perf/Documentation/perf.data-file-format.txt). PerfData decides what the
// records say, and calls `begin`, then `writeRound` any number of times, then `end`.

import { concat, padded, u32, u64 } from "../bytes.ts";
import { encodeRecord, Feature, FEATURE_BITMAP_BYTES, FILE_SECTION_BYTES, RecordType } from "./records.ts";
import { ATTR_BYTES, eventDescriptions, type Settings } from "./settings.ts";
import type { Sink } from "./sinks.ts";
import { OpenZstdFrame } from "./zstd.ts";

export interface Layout {
  /**
   * `pipe` is what `-o -` writes. `killed` is what a killed perf leaves: data size 0 and no feature sections.
   */
  form?: "file" | "pipe" | "killed";
  /** The type of record that carries the output of `-z`. */
  compression?: "COMPRESSED" | "COMPRESSED2";
}

export interface DataRecord {
  record: Uint8Array;
  /** The bytes that follow an AUXTRACE record. */
  trace?: Uint8Array;
}

/** The body of each feature section, by its feature bit. */
type Features = ReadonlyMap<number, Uint8Array>;

const MAGIC = Buffer.from("PERFILE2");
// These are the sizes of perf's structs perf_file_header, perf_pipe_file_header and perf_record_auxtrace.
const FILE_HEADER_BYTES = 104;
const PIPE_HEADER_BYTES = 16;
const AUXTRACE_RECORD_BYTES = 48;

const EVENT_ID_BYTES = 8;
/** This size is small and odd, so that records often straddle two compressed records. */
const COMPRESSED_PAYLOAD_BYTES = 251;
/**
 * The body of HEADER_COMPRESSED: the version, type (zstd), level, ratio, and the size of perf's ring buffer.
 */
const COMPRESSION_FEATURE = u32(0, 1, 1, 1, 1 << 20);

export class Container {
  private readonly frame = new OpenZstdFrame();
  /** The file offset of each AUXTRACE record, for the index in the HEADER_AUXTRACE section. */
  private readonly traceOffsets: number[] = [];
  private dataStart = 0;

  constructor(
    private readonly sink: Sink,
    private readonly settings: Settings,
    private readonly layout: Layout,
  ) {}

  /** Starts the output. `synthesized` are the records that perf itself writes first, and never compresses. */
  begin(features: Features, synthesized: Uint8Array[]): void {
    if (this.layout.form === "pipe") this.beginPipe(features);
    else this.beginFile();
    this.dataStart = this.sink.size;
    this.sink.append(Buffer.concat(synthesized));
  }

  /** Writes records and then FINISHED_ROUND, as perf does on each pass over its ring buffers. */
  writeRound(entries: DataRecord[]): void {
    const pending: Uint8Array[] = [];
    for (const { record, trace } of entries) {
      if (!trace) {
        pending.push(record);
        continue;
      }
      this.appendRecords(Buffer.concat(pending.splice(0)));
      this.traceOffsets.push(this.sink.size);
      this.sink.append(record);
      this.sink.append(trace);
    }
    this.appendRecords(Buffer.concat(pending));
    this.sink.append(encodeRecord(RecordType.FINISHED_ROUND));
  }

  /** Writes the feature sections and fills in the file header. In a pipe, `begin` has written all of that. */
  end(features: Features): void {
    if (this.layout.form === "pipe") return;
    const indexEntries = this.traceOffsets.map((offset) => u64(offset, AUXTRACE_RECORD_BYTES));
    const auxtraceIndex = Buffer.concat([u64(indexEntries.length), ...indexEntries]);
    const allFeatures = this.sortedFeatures(new Map(features).set(Feature.AUXTRACE, auxtraceIndex));
    const wasKilled = this.layout.form === "killed";
    const dataBytes = wasKilled ? 0 : this.sink.size - this.dataStart;
    if (!wasKilled) this.appendSections(allFeatures.map(([, body]) => body));
    const featureBits = allFeatures.map(([bit]) => bit);
    this.sink.rewriteStart(this.fileHeader(dataBytes, featureBits));
  }

  /** Encodes `struct perf_file_header`. */
  private fileHeader(dataBytes: number, featureBits: number[]): Buffer {
    const bitmap = Buffer.alloc(FEATURE_BITMAP_BYTES);
    for (const bit of featureBits) bitmap[bit >> 3] |= 1 << (bit & 7);
    const fileAttrBytes = ATTR_BYTES + FILE_SECTION_BYTES;
    const attrsBytes = fileAttrBytes * eventDescriptions(this.settings).length;
    const attrsSection = u64(this.dataStart - attrsBytes, attrsBytes);
    const dataSection = u64(this.dataStart, dataBytes);
    const eventTypesSection = u64(0, 0);
    const sizes = u64(FILE_HEADER_BYTES, fileAttrBytes);
    return concat(MAGIC, sizes, attrsSection, dataSection, eventTypesSection, bitmap);
  }

  private sortedFeatures(features: Features): [bit: number, body: Uint8Array][] {
    const all = new Map(features);
    if (this.layout.compression) all.set(Feature.COMPRESSED, COMPRESSION_FEATURE);
    return [...all].sort(([a], [b]) => a - b);
  }

  private beginFile(): void {
    const events = eventDescriptions(this.settings);
    this.sink.append(concat(Buffer.alloc(FILE_HEADER_BYTES), u64(...events.map(({ id }) => id))));
    // Each attribute is followed by the file section that lists its sample IDs.
    for (const [index, { attr }] of events.entries()) {
      const idSection = u64(FILE_HEADER_BYTES + EVENT_ID_BYTES * index, EVENT_ID_BYTES);
      this.sink.append(concat(attr, idSection));
    }
  }

  private beginPipe(features: Features): void {
    this.sink.append(concat(MAGIC, u64(PIPE_HEADER_BYTES)));
    for (const { attr, id } of eventDescriptions(this.settings)) {
      this.sink.append(encodeRecord(RecordType.HEADER_ATTR, concat(attr, u64(id))));
    }
    for (const [bit, body] of this.sortedFeatures(features)) {
      // perf collects build IDs after recording, which it cannot do with a pipe.
      if (bit === Feature.BUILD_ID) continue;
      this.sink.append(encodeRecord(RecordType.HEADER_FEATURE, concat(u64(bit), padded(body))));
    }
  }

  private appendRecords(records: Buffer): void {
    const { compression } = this.layout;
    if (!compression || !records.length) {
      this.sink.append(records);
      return;
    }
    const stream = this.frame.flush(records);
    for (let offset = 0; offset < stream.length; offset += COMPRESSED_PAYLOAD_BYTES) {
      const payload = stream.subarray(offset, offset + COMPRESSED_PAYLOAD_BYTES);
      const body = compression === "COMPRESSED" ? payload : concat(u64(payload.length), padded(payload));
      this.sink.append(encodeRecord(RecordType[compression], body));
    }
  }

  /** Writes the table of feature sections, and then their bodies. */
  private appendSections(bodies: Uint8Array[]): void {
    let offset = this.sink.size + FILE_SECTION_BYTES * bodies.length;
    for (const body of bodies) {
      this.sink.append(u64(offset, body.length));
      offset += body.length;
    }
    for (const body of bodies) this.sink.append(body);
  }
}
