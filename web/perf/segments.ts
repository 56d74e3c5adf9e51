/** Matches AUX records, which say what the hardware wrote, to the AUXTRACE buffers that hold the bytes. */
import type { Extent } from "../base/interval.ts";
import { type ByteSource, readRange } from "../io/byte-source.ts";
import { AuxFlag } from "./record-types.ts";
import { repeatedBytes } from "./snapshots.ts";
import { byTime } from "./tasks.ts";
import type { TraceInfo } from "./trace-info.ts";

/** A stretch of a CPU's or a thread's ring buffer. `position` counts all the bytes ever written to it. */
interface Stretch {
  position: number;
  size: number;
  cpu: number;
  tid: number;
  time: bigint;
}

export interface AuxRecord extends Stretch {
  flags: number;
  /** Of the record itself, in the file. */
  at: number;
}

export interface TraceBuffer extends Stretch {
  /** In the file. */
  offset: number;
}

/** Trace that the hardware wrote without a break. A decoder starts afresh on each. */
export interface Segment {
  /** In the file. */
  offset: number;
  size: number;
  cpu: number;
  /** The thread, unless the trace names one. */
  tid: number;
  /** When it was closed, and a time before which none of it ran. */
  time: bigint;
  opened: bigint;
  /** The sink that framed it, or RAW. */
  sink: number;
  /** Whether several CPUs can have written to it. */
  shared: boolean;
  /** Whether it may start inside an SPE record. */
  ragged: boolean;
}

export interface Matched {
  /** In the order of their times. */
  segments: Segment[];
  /** AUX records whose bytes are not in the file. */
  missing: AuxRecord[];
  /** CoreSight trace whose AUX record is not in the file. */
  unannounced: Extent[];
}

export const RAW = -1;
export const FRAME_BYTES = 16;
/** Up to this, what lies between two AUX records is taken for the driver's padding. */
const LARGEST_PADDING = 4096;

interface Queue {
  buffers: TraceBuffer[];
  records: AuxRecord[];
}

const endOf = (stretch: Stretch): number => stretch.position + stretch.size;
const isSnapshot = (record: AuxRecord): boolean => (record.flags & AuxFlag.OVERWRITE) !== 0;
const startOf = (record: AuxRecord): number => record.position - (isSnapshot(record) ? record.size : 0);

function groupByQueue(
  buffers: TraceBuffer[],
  records: AuxRecord[],
): { queues: Queue[]; strays: AuxRecord[] } {
  const [byCpu, byThread] = [new Map<number, Queue>(), new Map<number, Queue>()];
  for (const buffer of buffers) {
    const [map, key] = buffer.cpu >= 0 ? [byCpu, buffer.cpu] : [byThread, buffer.tid];
    const queue = map.get(key) ?? { buffers: [], records: [] };
    map.set(key, queue);
    queue.buffers.push(buffer);
  }
  const queues = [...byCpu.values(), ...byThread.values()];
  const strays: AuxRecord[] = [];
  for (const record of records) {
    if (record.size === 0) continue;
    const isVague = byCpu.size ? record.cpu < 0 : record.tid < 0;
    const queue =
      byCpu.get(record.cpu) ??
      byThread.get(record.tid) ??
      (isVague && queues.length === 1 ? queues[0] : undefined);
    if (queue) queue.records.push(record);
    else strays.push(record);
  }
  return { queues, strays };
}

function segmentOf(buffer: TraceBuffer, from: number, until: number, record?: AuxRecord): Segment {
  return {
    offset: buffer.offset + from - buffer.position,
    size: until - from,
    cpu: buffer.cpu,
    tid: record && record.tid >= 0 ? record.tid : buffer.tid,
    time: (record ?? buffer).time,
    opened: 0n,
    sink: RAW,
    shared: false,
    ragged: false,
  };
}

interface Part {
  record: AuxRecord;
  from: number;
  until: number;
}

/** Gives each record to the buffer that holds most of it. Buffers overlap by their padding, or as snapshots. */
function findParts({ buffers, records }: Queue): { parts: Map<TraceBuffer, Part[]>; missing: AuxRecord[] } {
  const parts = new Map(buffers.map((buffer) => [buffer, [] as Part[]]));
  const sorted = buffers.toSorted((a, b) => a.position - b.position);
  const wanted = records.toSorted((a, b) => startOf(a) - startOf(b));
  let first = 0;
  const missing: AuxRecord[] = [];
  for (const record of wanted) {
    const from = startOf(record);
    const until = from + record.size;
    while (first < sorted.length && endOf(sorted[first]) <= from) first++;
    let best: TraceBuffer | undefined;
    let most = 0;
    for (let at = first; at < sorted.length && sorted[at].position < until; at++) {
      const held = Math.min(until, endOf(sorted[at])) - Math.max(from, sorted[at].position);
      if (held <= 0 || held < most) continue;
      best = sorted[at];
      most = held;
    }
    const start = Math.max(from, best?.position ?? 0);
    if (best) parts.get(best)?.push({ record, from: start, until: start + most });
    // A snapshot is meant to lose what came before it.
    if (most < record.size && !isSnapshot(record)) missing.push(record);
  }
  return { parts, missing };
}

function matchCoreSight(
  queue: Queue,
  info: TraceInfo,
  { segments, unannounced }: Omit<Matched, "missing">,
): AuxRecord[] {
  const { parts, missing } = findParts(queue);
  const sinks = new Map(info.units.toReversed().map(({ cpu, sink }) => [cpu, sink]));
  const add = (buffer: TraceBuffer, from: number, until: number, record?: AuxRecord): void => {
    const segment = segmentOf(buffer, from, until, record);
    if (segment.cpu < 0) segment.cpu = record && record.cpu >= 0 ? record.cpu : info.units[0].cpu;
    // Only an AUX record says whether there are frames. Without one, ETE is likely to have a TRBE.
    if (record ? !(record.flags & AuxFlag.RAW) : info.units[0].devarch === 0) {
      segment.sink = sinks.get(segment.cpu) ?? 0;
      segment.shared = buffer.cpu >= 0;
    }
    if (segment.size > 0) segments.push(segment);
  };
  const isWhole = queue.records.length > 0 && !queue.records.some(isSnapshot);
  for (const [buffer, own] of parts) {
    if (!queue.records.length) add(buffer, buffer.position, endOf(buffer));
    for (let n = 0; isWhole && n <= own.length; n++) {
      const from = n ? own[n - 1].until : buffer.position;
      const size = (n < own.length ? own[n].from : endOf(buffer)) - from;
      if (size > LARGEST_PADDING) unannounced.push({ offset: buffer.offset + from - buffer.position, size });
    }
    for (let n = 0; n < own.length; n++) {
      const { record, from, until } = own[n];
      const lost = from - startOf(record);
      const toFrame = record.flags & AuxFlag.RAW ? 0 : (FRAME_BYTES - (lost % FRAME_BYTES)) % FRAME_BYTES;
      // Only a damaged record reaches into the next.
      add(buffer, from + toFrame, Math.min(until, own.at(n + 1)?.from ?? until), record);
    }
  }
  return missing;
}

/** SPE can be decoded from anywhere, so bytes whose AUX record was lost are not. */
function matchSpe(queue: Queue, segments: Segment[]): AuxRecord[] {
  const { parts, missing } = findParts(queue);
  for (const [buffer, own] of parts) {
    let covered = buffer.position;
    let extendable: Segment | undefined;
    const coverUpTo = (position: number, time: bigint): void => {
      if (position <= covered) return;
      if (extendable && position - covered <= LARGEST_PADDING) extendable.size += position - covered;
      else segments.push({ ...segmentOf(buffer, covered, position), time });
    };
    for (const { record, from, until } of own) {
      if (until <= covered) continue;
      coverUpTo(from, record.time);
      const segment = segmentOf(buffer, Math.max(from, covered), until, record);
      segment.ragged = Math.max(from, covered) !== record.position;
      segments.push(segment);
      extendable = record.flags & AuxFlag.PARTIAL ? undefined : segment;
      covered = until;
    }
    coverUpTo(endOf(buffer), buffer.time);
  }
  return missing;
}

/** The positions of SPE's snapshots wrap and match nothing, so each is taken whole, less what it repeats. */
async function takeSpeSnapshots({ buffers }: Queue, source: ByteSource, segments: Segment[]): Promise<void> {
  for (const [index, buffer] of buffers.entries()) {
    const repeated = index === 0 ? 0 : await repeatedBytes(source, buffers[index - 1], buffer);
    if (repeated === buffer.size) continue;
    segments.push({ ...segmentOf(buffer, buffer.position + repeated, endOf(buffer)), ragged: true });
  }
}

function holdsSnapshots({ buffers, records }: Queue): boolean {
  return (
    records.some(isSnapshot) ||
    buffers.some((buffer, n) => n > 0 && buffer.position + 8 <= endOf(buffers[n - 1]))
  );
}

/** `started` is when each CPU first traced. */
function markOpenings(segments: Segment[], started: ReadonlyMap<number, bigint>): void {
  const closed = new Map<number, bigint>();
  for (const segment of segments) {
    // Old kernels do not say which CPUs share a sink, so a record that another CPU closed proves nothing.
    segment.opened = closed.get(segment.cpu) ?? (segment.shared ? undefined : started.get(segment.cpu)) ?? 0n;
    closed.set(segment.cpu, segment.time);
  }
}

/** A driver can skip much of a buffer, which it fills with one byte. */
async function isFiller(source: ByteSource, { offset, size }: Extent): Promise<boolean> {
  const bytes = await readRange(source, offset + Math.floor(size / 2), 256);
  return bytes.every((byte) => byte === bytes[0]);
}

export async function matchSegments(
  source: ByteSource,
  info: TraceInfo,
  trace: { buffers: TraceBuffer[]; auxRecords: AuxRecord[]; started: ReadonlyMap<number, bigint> },
): Promise<Matched> {
  const { queues, strays } = groupByQueue(trace.buffers, trace.auxRecords);
  const segments: Segment[] = [];
  const [missing, uncovered] = [[strays], [] as Extent[]];
  for (const queue of queues) {
    if (info.kind === "etm") missing.push(matchCoreSight(queue, info, { segments, unannounced: uncovered }));
    else if (holdsSnapshots(queue)) await takeSpeSnapshots(queue, source, segments);
    else missing.push(matchSpe(queue, segments));
  }
  segments.sort((a, b) => byTime(a, b) || a.offset - b.offset);
  markOpenings(segments, trace.started);
  const unannounced = [];
  for (const extent of uncovered) if (!(await isFiller(source, extent))) unannounced.push(extent);
  return { segments, missing: missing.flat(), unannounced };
}
