/** Writes a capture anew for sharing: without stack copies, and with its compressed records unpacked. perf can read it. */
import type { Extent } from "../base/interval.ts";
import { type ByteSource, chunksOf, readRange } from "../io/byte-source.ts";
import { Fields, parsesWhole } from "../io/fields.ts";
import { Events } from "./events.ts";
import { type Header, readHeader } from "./header.ts";
import { encodeHeader, HEADER_BYTES, trailingBytes } from "./record-header.ts";
import { type StreamOptions, walkRecords } from "./record-stream.ts";
import { RecordType, SimpleperfType } from "./record-types.ts";
import { copiesStacks, withoutStack } from "./stack-copies.ts";

/** Offsets in the file's header. */
const [ATTRIBUTE_BYTES_AT, ATTRIBUTES_AT, DATA_SIZE_AT] = [16, 24, 48];
const SECTION_BYTES = 16;
const AUXTRACE_FEATURE = 18;
const LEFT_OUT: readonly number[] = [
  RecordType.COMPRESSED,
  RecordType.COMPRESSED2,
  SimpleperfType.UNWINDING_RESULT,
];
/** Damaged bytes can hold anything, so a header of zeros stands for them. A reader then still reports the damage. */
const DAMAGE = new Uint8Array(HEADER_BYTES);

function concat(parts: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

/** The new data section. */
export async function* rewriteRecords(
  source: ByteSource,
  options: StreamOptions,
): AsyncGenerator<Uint8Array> {
  const events = new Events();
  const header = await readHeader(source, events);
  /** Records, each run of them with the trace that follows it. */
  const runs: { parts: Uint8Array[]; trace?: Extent }[] = [{ parts: [] }];
  const append = (...parts: Uint8Array[]): void => void runs[runs.length - 1].parts.push(...parts);

  function partsOf(type: number, body: Fields): Uint8Array[] | undefined {
    const bytes = body.copy().bytes(body.remaining);
    let event = -1;
    parsesWhole(() => {
      if (type === RecordType.ATTR) events.addRecord(body);
      if (type === SimpleperfType.EVENT_ID) events.addIds(body);
      if (type === RecordType.SAMPLE) event = events.eventOfSample(body);
    });
    if (type !== RecordType.SAMPLE || !events.attributes.some(copiesStacks)) return [bytes];
    // No reader counts a sample of an unknown event, and it can hold a stack.
    if (event < 0) return undefined;
    return copiesStacks(events.attributes[event]) ? withoutStack(events.attributes[event], bytes) : [bytes];
  }

  const walk = walkRecords(
    source,
    header,
    { ...options, onSkip: () => append(DAMAGE) },
    (type, misc, body, end) => {
      const parts = LEFT_OUT.includes(type) ? undefined : partsOf(type, body);
      if (!parts) return;
      const record = { type, misc, size: parts.reduce((size, part) => size + part.length, HEADER_BYTES) };
      const bytes = concat([encodeHeader(record), ...parts]);
      append(bytes);
      const size = trailingBytes(record, new DataView(bytes.buffer), 0);
      if (!size) return;
      runs[runs.length - 1].trace = { offset: end, size };
      runs.push({ parts: [] });
    },
  );
  for (let isDone = false; !isDone;) {
    const step = await walk.next();
    isDone = step.done ?? false;
    if (step.value?.kind === "damaged") append(DAMAGE);
    for (const { parts, trace } of runs.splice(0, runs.length, { parts: [] })) {
      yield concat(parts);
      if (trace) yield* chunksOf(source, trace.offset, Math.min(source.size, trace.offset + trace.size));
    }
  }
}

/** The 64-bit fields to change, by their offsets in the old file, when the data section grows by so many bytes. */
async function changedFields(
  source: ByteSource,
  { dataStart, dataEnd, features }: Header,
  growth: number,
): Promise<Map<number, number>> {
  const fieldAt = async (offset: number): Promise<number> =>
    offset + 8 <= source.size ? Fields.of(await readRange(source, offset, 8)).size() : 0;
  const [attributeBytes, attributes] = [await fieldAt(ATTRIBUTE_BYTES_AT), await fieldAt(ATTRIBUTES_AT)];
  const count = Math.floor((await fieldAt(ATTRIBUTES_AT + 8)) / attributeBytes);
  const offsetFields = [
    ATTRIBUTES_AT,
    ...Array.from({ length: count }, (_, n) => attributes + (n + 1) * attributeBytes - SECTION_BYTES),
    ...features.map((_, n) => dataEnd + n * SECTION_BYTES),
  ];
  const changes = new Map([[DATA_SIZE_AT, dataEnd - dataStart + growth]]);
  for (const field of offsetFields) {
    const offset = await fieldAt(field);
    if (offset >= dataEnd) changes.set(field, offset + growth);
  }
  // The index of the AUXTRACE records no longer holds. With no entries, perf finds them as it reads.
  const index = features.indexOf(AUXTRACE_FEATURE);
  const indexAt = index < 0 ? 0 : await fieldAt(dataEnd + index * SECTION_BYTES);
  if (indexAt >= dataEnd) changes.set(indexAt, 0);
  return changes;
}

/** The capture with `records` as its data section. */
export async function withRecords(source: ByteSource, records: ByteSource): Promise<ByteSource> {
  const header = await readHeader(source, new Events());
  const [start, end] = [header.dataStart, Math.min(header.dataEnd, source.size)];
  const growth = records.size - (end - start);
  const changes =
    header.form === "file" ? await changedFields(source, header, growth) : new Map<number, number>();

  async function readOld(offset: number, target: Uint8Array): Promise<void> {
    await source.readInto(offset, target);
    for (const [field, value] of changes) {
      new Uint8Array(BigUint64Array.of(BigInt(value)).buffer).forEach((byte, n) => {
        if (field + n >= offset && field + n < offset + target.length) target[field + n - offset] = byte;
      });
    }
  }
  const stretches = [
    { from: 0, until: start, read: readOld },
    {
      from: start,
      until: end + growth,
      read: (offset: number, target: Uint8Array) => records.readInto(offset - start, target),
    },
    {
      from: end + growth,
      until: source.size + growth,
      read: (offset: number, target: Uint8Array) => readOld(offset - growth, target),
    },
  ];
  return {
    size: source.size + growth,
    async readInto(offset, target) {
      for (const { from, until, read } of stretches) {
        const [first, last] = [Math.max(from, offset), Math.min(until, offset + target.length)];
        if (first < last) await read(first, target.subarray(first - offset, last - offset));
      }
    },
  };
}
