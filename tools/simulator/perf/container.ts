import { concat, padded, u32, u64 } from "../bytes.ts";
import { encodeRecord, Feature, RecordType } from "./records.ts";
import { ATTR_BYTES, eventsOf, type Settings } from "./settings.ts";
import type { Sink } from "./sinks.ts";
import { OpenZstdFrame } from "./zstd.ts";

export interface Layout {
  /** `pipe` is what `-o -` writes. `killed` is what a dead perf leaves: data size 0, no feature sections. */
  form?: "file" | "pipe" | "killed";
  /** The type of record that carries the output of `-z`. */
  compression?: "COMPRESSED" | "COMPRESSED2";
}

export interface Entry {
  record: Uint8Array;
  /** The bytes that follow an AUXTRACE record. */
  trace?: Uint8Array;
}

type Features = ReadonlyMap<number, Uint8Array>;

const MAGIC = Buffer.from("PERFILE2");
const HEADER_BYTES = 104;
const PIPE_HEADER_BYTES = 16;
/** An offset and a size. */
const SECTION_BYTES = 16;
const AUXTRACE_RECORD_BYTES = 48;
/** Small and odd, so that records straddle the compressed ones. */
const COMPRESSED_PAYLOAD_BYTES = 251;
/** Version, type (zstd), level, ratio, and the size of perf's ring buffer. */
const COMPRESSION_FEATURE = u32(0, 1, 1, 1, 1 << 20);

/** Lays records out as a perf.data file or stream. */
export class Container {
  private readonly frame = new OpenZstdFrame();
  private readonly traceOffsets: number[] = [];
  private dataStart = 0;

  constructor(
    private readonly sink: Sink,
    private readonly settings: Settings,
    private readonly layout: Layout,
  ) {}

  /** `synthesized` are perf's own first records, which it does not compress. */
  begin(features: Features, synthesized: Uint8Array[]): void {
    if (this.layout.form === "pipe") this.beginPipe(features);
    else this.beginFile();
    this.dataStart = this.sink.size;
    this.sink.append(Buffer.concat(synthesized));
  }

  round(entries: Entry[]): void {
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

  end(features: Features): void {
    if (this.layout.form === "pipe") return;
    const index = this.traceOffsets.map((offset) => u64(offset, AUXTRACE_RECORD_BYTES));
    const all = this.sorted(
      new Map(features).set(Feature.AUXTRACE, Buffer.concat([u64(index.length), ...index])),
    );
    const killed = this.layout.form === "killed";
    const dataBytes = killed ? 0 : this.sink.size - this.dataStart;
    if (!killed) this.appendSections(all.map(([, body]) => body));

    const bitmap = Buffer.alloc(32);
    for (const [bit] of all) bitmap[bit >> 3] |= 1 << (bit & 7);
    const entryBytes = ATTR_BYTES + SECTION_BYTES;
    const attrsBytes = entryBytes * eventsOf(this.settings).length;
    const sections = u64(this.dataStart - attrsBytes, attrsBytes, this.dataStart, dataBytes, 0, 0);
    this.sink.rewriteStart(concat(MAGIC, u64(HEADER_BYTES, entryBytes), sections, bitmap));
  }

  private sorted(features: Features): [bit: number, body: Uint8Array][] {
    const all = new Map(features);
    if (this.layout.compression) all.set(Feature.COMPRESSED, COMPRESSION_FEATURE);
    return [...all].sort(([a], [b]) => a - b);
  }

  private beginFile(): void {
    const events = eventsOf(this.settings);
    this.sink.append(concat(Buffer.alloc(HEADER_BYTES), u64(...events.map(({ id }) => id))));
    events.forEach(({ attr }, n) => this.sink.append(concat(attr, u64(HEADER_BYTES + 8 * n, 8))));
  }

  private beginPipe(features: Features): void {
    this.sink.append(concat(MAGIC, u64(PIPE_HEADER_BYTES)));
    for (const { attr, id } of eventsOf(this.settings)) {
      this.sink.append(encodeRecord(RecordType.HEADER_ATTR, concat(attr, u64(id))));
    }
    for (const [bit, body] of this.sorted(features)) {
      // perf collects build IDs after recording, which it cannot do with a pipe.
      if (bit === Feature.BUILD_ID) continue;
      this.sink.append(encodeRecord(RecordType.HEADER_FEATURE, concat(u64(bit), padded(body))));
    }
  }

  private appendRecords(records: Buffer): void {
    const { compression } = this.layout;
    if (!compression || !records.length) return this.sink.append(records);
    const stream = this.frame.flush(records);
    for (let at = 0; at < stream.length; at += COMPRESSED_PAYLOAD_BYTES) {
      const payload = stream.subarray(at, at + COMPRESSED_PAYLOAD_BYTES);
      const body = compression === "COMPRESSED" ? payload : concat(u64(payload.length), padded(payload));
      this.sink.append(encodeRecord(RecordType[compression], body));
    }
  }

  private appendSections(bodies: Uint8Array[]): void {
    let offset = this.sink.size + SECTION_BYTES * bodies.length;
    for (const body of bodies) {
      this.sink.append(u64(offset, body.length));
      offset += body.length;
    }
    for (const body of bodies) this.sink.append(body);
  }
}
