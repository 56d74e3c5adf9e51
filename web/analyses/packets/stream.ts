/** The file's records in order, each buffer followed by its packets. It needs no binaries. */
import { lastAtOrBefore } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { formatTime, plural } from "../../base/format.ts";
import type { Extent } from "../../base/interval.ts";
import { createInflater } from "../../core/inflater.ts";
import type { QueryContext } from "../../engine/index.ts";
import { readRange } from "../../io/byte-source.ts";
import { type Fields, parsesWhole } from "../../io/fields.ts";
import { Events } from "../../perf/events.ts";
import { type Header, readHeader } from "../../perf/header.ts";
import { readBuffer } from "../../perf/record-bodies.ts";
import { HEADER_BYTES } from "../../perf/record-header.ts";
import { splitRecords } from "../../perf/record-split.ts";
import { walkRecords } from "../../perf/record-stream.ts";
import { describeRecord } from "../../perf/record-text.ts";
import { recordName, RecordType } from "../../perf/record-types.ts";
import type { Segment } from "../../perf/segments.ts";
import { kindMask, segmentPackets } from "./of-trace.ts";
import { among, type Packet, type PacketQuery, SHOWN_BYTES, spellBytes } from "./packet.ts";

interface Layout {
  header: Header;
  events: Events;
  /** The indexes of the segments, by offset. */
  order: number[];
}

interface RawRecord {
  type: number;
  misc: number;
  body: Fields;
  offset: number;
  isCompressed: boolean;
}

const BATCH = 256;
const YIELD_MS = 100;
/** A pipe begins with its attributes. */
const ATTRIBUTE_BYTES = 1 << 20;

export function layoutOf({
  fileBytes: source,
  recording: { segments },
  memo,
}: QueryContext): Promise<Layout> {
  return memo.get(["layout", 1], 0, {}, async () => {
    const events = new Events();
    const header = await readHeader(source, events);
    if (header.form === "pipe") {
      splitRecords(await readRange(source, header.dataStart, ATTRIBUTE_BYTES), 0, (type, _, body) => {
        if (type === RecordType.ATTR) parsesWhole(() => events.addRecord(body));
      });
    }
    return {
      header,
      events,
      order: [...segments.keys()].sort((a, b) => segments[a].offset - segments[b].offset),
    };
  });
}

export const lengthOf = ({ trace }: QueryContext): number => trace.base + trace.source.size;

class PacketStream {
  private readonly from: number;
  private readonly until: number;
  private readonly tids?: readonly number[];

  constructor(
    private readonly context: QueryContext,
    private readonly layout: Layout,
    private readonly query: PacketQuery,
    private readonly control: Control,
  ) {
    [this.from, this.until] = [query.from ?? 0, query.until ?? Infinity];
    const { pids, tids } = query;
    const tasks = context.recording.tasks.filter(({ pid, tid }) => pids?.includes(pid) && among(tids, tid));
    this.tids = pids?.length ? [NaN, ...tasks.map(({ tid }) => tid)] : tids;
  }

  async *all(): AsyncGenerator<Packet[]> {
    const { fileBytes: source, trace, recording } = this.context;
    const { dataStart, dataEnd } = this.layout.header;
    const stop = recording.losses.break;
    yield await this.stretch(
      "file",
      { offset: 0, size: dataStart },
      "The header, and the events' attributes",
    );
    if (this.from < Math.min(dataEnd, source.size)) yield* this.records();
    if (stop?.kind === "damaged") {
      const size = Math.min(dataEnd, source.size) - stop.offset;
      yield await this.stretch("invalid", { offset: stop.offset, size }, "Damaged, and not read");
    }
    const rest = { offset: dataEnd, size: source.size - dataEnd };
    yield await this.stretch("file", rest, "Feature sections, about the machine and the build IDs");
    if (trace.base) yield* this.buffer({ offset: 0, size: trace.source.size });
  }

  private async *records(): AsyncGenerator<Packet[]> {
    const { fileBytes: source, core, recording, trace } = this.context;
    const { seekPoints } = recording;
    const dataStart =
      seekPoints[lastAtOrBefore(seekPoints, (at) => at <= this.from)] ?? this.layout.header.dataStart;
    const found: RawRecord[] = [];
    let offset = dataStart;
    const skipped: Extent[] = [];
    const options = {
      zstd: () => createInflater(core, "zstd"),
      onSkip: (extent: Extent) => void skipped.push(extent),
    };
    const walk = walkRecords(
      source,
      { ...this.layout.header, dataStart },
      options,
      (type, misc, body, end) => {
        const isCompressed = Number.isNaN(end);
        if (!isCompressed) offset = end - body.remaining - HEADER_BYTES;
        if (offset < this.until && (offset >= this.from || type === RecordType.AUXTRACE))
          found.push({ type, misc, body: body.copy(), offset, isCompressed });
      },
    );
    for await (const pause of walk) {
      void pause;
      let batch: Packet[] = [];
      for (const record of found.splice(0)) {
        const buffer = bufferOf(record, source.size);
        const packet = record.offset >= this.from && this.describe(record, buffer?.queue);
        if (packet) batch.push(packet);
        if (!buffer && batch.length < BATCH) continue;
        yield batch;
        batch = [];
        if (buffer && !trace.base) yield* this.buffer(buffer, buffer.queue);
      }
      yield batch;
      for (const extent of skipped.splice(0))
        yield await this.stretch("invalid", extent, "Damaged, and skipped");
      this.control.onProgress?.(offset / lengthOf(this.context));
      if (offset >= this.until) return;
    }
  }

  private describe(
    { type, misc, body, offset, isCompressed }: RawRecord,
    queue?: number,
  ): Packet | undefined {
    const { kinds, cpus, times, addresses } = this.query;
    if (kinds?.length && !kinds.includes("record") && !kinds.includes(recordName(type))) return undefined;
    const size = body.remaining + HEADER_BYTES;
    const {
      text,
      cpu = -1,
      tid,
      time,
      start,
      end = 0n,
    } = describeRecord(type, misc, body.copy(), this.layout.events);
    const passes =
      among(cpus, cpu) &&
      among(this.tids, tid) &&
      (!times?.length ||
        times.some(({ from, until }) => time !== undefined && time >= from && time < until)) &&
      (!addresses?.length ||
        addresses.some(({ from, until }) => start !== undefined && start < until && from < end));
    if (!passes) return undefined;
    const header = new Uint8Array(Uint32Array.of(type, misc | (size << 16)).buffer);
    return {
      offset,
      size,
      kind: "record",
      queue,
      cpu: cpu < 0 ? undefined : cpu,
      address: start,
      bytes: spellBytes([...header, ...body.bytes(Math.min(body.remaining, SHOWN_BYTES))]),
      meaning: text + (time ? `, at ${formatTime(time)}` : "") + (isCompressed ? " (unpacked)" : ""),
    };
  }

  /** The extent is in the trace's source. */
  private async *buffer({ offset, size }: Extent, queue?: number): AsyncGenerator<Packet[]> {
    const { recording, trace } = this.context;
    const [{ order }, { segments }] = [this.layout, recording];
    const [from, until] = [this.from - trace.base, Math.min(this.until - trace.base, offset + size)];
    if (offset + size <= from || !kindMask(this.query.kinds)) return;
    const between = (start: number, end: number): Promise<Packet[]> =>
      this.stretch(
        segments.length ? "padding" : "unknown-source",
        { offset: trace.base + start, size: end - start },
        segments.length ? "In no AUX record" : "Trace that Sightline does not decode",
        queue,
      );

    let covered = offset;
    const first = Math.max(
      0,
      lastAtOrBefore(order, (index) => segments[index].offset <= Math.max(offset, from)),
    );
    for (let n = first; n < order.length && segments[order[n]].offset < offset + size; n++) {
      const segment = segments[order[n]];
      if (segment.offset < offset) continue;
      yield await between(covered, segment.offset);
      if (segment.offset >= until) return;
      covered = segment.offset + segment.size;
      if (covered > from && this.selects(segment))
        yield* segmentPackets(this.context, order[n], queue, this.query, this.control);
    }
    yield await between(covered, offset + size);
  }

  private selects({ cpu, shared, tid, opened, time }: Segment): boolean {
    const { cpus, times } = this.query;
    return (
      (shared || among(cpus, cpu)) &&
      (tid < 0 || among(this.tids, tid)) &&
      (!times?.length || times.some(({ from, until }) => opened < until && from <= time))
    );
  }

  /** One row for bytes that have no parts. */
  private async stretch(
    kind: Packet["kind"],
    { offset, size }: Extent,
    what: string,
    queue?: number,
  ): Promise<Packet[]> {
    const { kinds, cpus, times, addresses } = this.query;
    const isFiltered =
      [cpus, this.tids, times, addresses].some((list) => list?.length) ||
      (kinds?.length && !kinds.includes(kind));
    if (size <= 0 || offset < this.from || offset >= this.until || isFiltered) return [];
    const { fileBytes: source, trace } = this.context;
    const bytes = await (offset < source.size
      ? readRange(source, offset, Math.min(size, SHOWN_BYTES))
      : readRange(trace.source, offset - trace.base, Math.min(size, SHOWN_BYTES)));
    return [
      { offset, size, kind, queue, bytes: spellBytes(bytes), meaning: `${what}: ${plural(size, "byte")}` },
    ];
  }
}

function bufferOf(
  { type, body, offset }: RawRecord,
  fileSize: number,
): (Extent & { queue: number }) | undefined {
  let buffer: ReturnType<typeof bufferOf>;
  if (type !== RecordType.AUXTRACE) return undefined;
  parsesWhole(() => {
    const [{ size, queue }, start] = [readBuffer(body.copy()), offset + HEADER_BYTES + body.remaining];
    buffer = { offset: start, size: Math.min(size, fileSize - start), queue };
  });
  return buffer;
}

export async function* streamPackets(
  context: QueryContext,
  query: PacketQuery,
  control: Control,
): AsyncGenerator<Packet[]> {
  let yielded = performance.now();
  for await (const batch of new PacketStream(context, await layoutOf(context), query, control).all()) {
    control.signal?.throwIfAborted();
    if (batch.length) yield batch;
    if (performance.now() - yielded < YIELD_MS) continue;
    // A long search must hear that it is cancelled.
    await new Promise((resolve) => setTimeout(resolve));
    yielded = performance.now();
  }
}
