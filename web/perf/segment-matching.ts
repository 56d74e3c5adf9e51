// Cuts the trace of a perf.data into segments, the stretches on which a decoder starts afresh. It matches the
// AUX records, which say what the hardware wrote, to the AUXTRACE buffers that hold the bytes. It also
// reports records without bytes, and bytes without a record.
//
// A position counts all bytes ever written to a ring buffer, and is no file offset. A queue is the records
// and buffers of one ring buffer, and a part is as much of a record's trace as one buffer holds. A CoreSight
// sink, the device that stores trace, can interleave the trace of several CPUs in frames of 16 bytes. A
// snapshot is one copy of the ring buffer that `perf record -S` has made.

import type { Extent } from "../base/interval.ts";
import { UNFRAMED } from "../core/enums.ts";
import { type ByteSource, readRange } from "../io/byte-source.ts";
import {
  type AuxQueue,
  endPosition,
  groupIntoQueues,
  isOverwriting,
  locateRecords,
  type RecordPart,
  startPosition,
} from "./aux-queues.ts";
import { AuxFlag } from "./record-types.ts";
import { type AuxRecord, FRAME_BYTES, type AuxSegment, type TraceBuffer } from "./segments.ts";
import { countRepeatedBytes } from "./snapshot-overlap.ts";
import { byTime } from "./tasks.ts";
import type { TraceInfo, TraceUnit } from "./trace-info.ts";

export interface CollectedTrace {
  buffers: TraceBuffer[];
  auxRecords: AuxRecord[];
  /** The time at which each CPU first traced. */
  traceStartByCpu: ReadonlyMap<number, bigint>;
}

export interface MatchedTrace {
  /** The segments in the order of their times. */
  segments: AuxSegment[];
  recordsWithoutTrace: AuxRecord[];
  /** The CoreSight trace whose AUX record is not in the file. It is not decoded. */
  traceWithoutRecords: Extent[];
}

/** Up to this size, what lies between two AUX records is taken for the driver's padding. */
const MAX_PADDING_BYTES = 4096;
/** perf pads each buffer to PERF_AUXTRACE_RECORD_ALIGNMENT, so buffers can overlap by less than this. */
const AUXTRACE_ALIGNMENT = 8;
const FILLER_PROBE_BYTES = 256;

const fileOffsetOf = (buffer: TraceBuffer, position: number): number =>
  buffer.offset + position - buffer.position;

/**
 * `from` and `until` are positions in the ring buffer. The segment's `time` is when it was closed, and
 * `setOpeningTimes` fills in `opened` later.
 */
function createSegment(buffer: TraceBuffer, from: number, until: number, record?: AuxRecord): AuxSegment {
  return {
    offset: fileOffsetOf(buffer, from),
    size: until - from,
    cpu: buffer.cpu,
    tid: record && record.tid >= 0 ? record.tid : buffer.tid,
    time: (record ?? buffer).time,
    opened: 0n,
    sink: UNFRAMED,
    shared: false,
    mayStartMidRecord: false,
  };
}

/** Appends to `uncovered` the file ranges of a buffer that are in no part, and too large to be padding. */
function findUncovered(buffer: TraceBuffer, parts: RecordPart[], uncovered: Extent[]): void {
  function check(from: number, until: number): void {
    if (until - from > MAX_PADDING_BYTES)
      uncovered.push({ offset: fileOffsetOf(buffer, from), size: until - from });
  }

  let coveredUntil = buffer.position;
  for (const { from, until } of parts) {
    check(coveredUntil, from);
    coveredUntil = until;
  }
  check(coveredUntil, endPosition(buffer));
}

/** Returns the position at which decoding can start: the next frame, if the start of framed trace is lost. */
function firstDecodablePosition({ record, from }: RecordPart): number {
  if (record.flags & AuxFlag.RAW) return from;
  const lostBytes = from - startPosition(record);
  return from + ((FRAME_BYTES - (lostBytes % FRAME_BYTES)) % FRAME_BYTES);
}

/** Appends to `segments` and `uncovered`, and returns the records whose trace is missing. */
function matchCoreSight(
  queue: AuxQueue,
  units: TraceUnit[],
  segments: AuxSegment[],
  uncovered: Extent[],
): AuxRecord[] {
  // A CPU can be listed with several sinks, of which the first counts.
  const sinkByCpu = new Map(units.toReversed().map(({ cpu, sink }) => [cpu, sink]));
  // Only an ETE has a TRCDEVARCH in perf's metadata.
  const isEte = units[0].devarch !== 0;

  function addSegment(buffer: TraceBuffer, from: number, until: number, record?: AuxRecord): void {
    const segment = createSegment(buffer, from, until, record);
    // A per-thread buffer has no CPU, but decoding needs the settings of some CPU's trace unit.
    if (segment.cpu < 0) segment.cpu = record && record.cpu >= 0 ? record.cpu : units[0].cpu;
    // Only an AUX record says whether there are frames. Without a record, ETE is assumed to have none,
    // because its usual sink, the per-CPU TRBE, writes none.
    const hasFrames = record ? !(record.flags & AuxFlag.RAW) : !isEte;
    if (hasFrames) {
      segment.sink = sinkByCpu.get(segment.cpu) ?? 0;
      // A per-CPU buffer can also hold the trace of other CPUs that write to the same sink.
      segment.shared = buffer.cpu >= 0;
    }
    if (segment.size > 0) segments.push(segment);
  }

  if (!queue.records.length) {
    for (const buffer of queue.buffers) addSegment(buffer, buffer.position, endPosition(buffer));
    return [];
  }

  const { partsByBuffer, incomplete } = locateRecords(queue);
  const isSnapshotMode = queue.records.some(isOverwriting);
  for (const [buffer, parts] of partsByBuffer) {
    if (!isSnapshotMode) findUncovered(buffer, parts, uncovered);
    for (let n = 0; n < parts.length; n++) {
      const part = parts[n];
      // Only a damaged record reaches into the next.
      const until = Math.min(part.until, parts.at(n + 1)?.from ?? part.until);
      addSegment(buffer, firstDecodablePosition(part), until, part.record);
    }
  }
  return incomplete;
}

/**
 * SPE can be decoded from anywhere, so the segments cover the whole buffer, even where AUX records are lost.
 */
function addSpeSegments(buffer: TraceBuffer, parts: RecordPart[], segments: AuxSegment[]): void {
  let coveredUntil = buffer.position;
  /**
   * The previous segment, to which a small gap after it is added as padding. It is undefined if that segment
   * ends in a partial SPE record, because the padding would then be read as the rest of that record.
   */
  let extendable: AuxSegment | undefined;

  function coverUpTo(position: number, time: bigint): void {
    const gapBytes = position - coveredUntil;
    if (gapBytes <= 0) return;
    if (extendable && gapBytes <= MAX_PADDING_BYTES) extendable.size += gapBytes;
    else segments.push({ ...createSegment(buffer, coveredUntil, position), time });
  }

  for (const { record, from, until } of parts) {
    if (until <= coveredUntil) continue;
    coverUpTo(from, record.time);
    const start = Math.max(from, coveredUntil);
    const segment = createSegment(buffer, start, until, record);
    segment.mayStartMidRecord = start !== record.position;
    segments.push(segment);
    extendable = record.flags & AuxFlag.PARTIAL ? undefined : segment;
    coveredUntil = until;
  }
  coverUpTo(endPosition(buffer), buffer.time);
}

/** Appends to `segments`, and returns the records whose trace is missing. */
function matchSpe(queue: AuxQueue, segments: AuxSegment[]): AuxRecord[] {
  const { partsByBuffer, incomplete } = locateRecords(queue);
  for (const [buffer, parts] of partsByBuffer) addSpeSegments(buffer, parts, segments);
  return incomplete;
}

/**
 * Tells whether an SPE queue was recorded in perf's snapshot mode (`-S`). Either its records say so, or a
 * buffer overlaps the one before by more than padding explains.
 */
function holdsSnapshots({ buffers, records }: AuxQueue): boolean {
  if (records.some(isOverwriting)) return true;
  return buffers.some(
    (buffer, n) => n > 0 && buffer.position + AUXTRACE_ALIGNMENT <= endPosition(buffers[n - 1]),
  );
}

/**
 * The positions of SPE snapshots wrap around and match no AUX record. So each snapshot becomes one segment,
 * without the bytes at its start that the previous snapshot already had.
 */
async function addSpeSnapshots(
  { buffers }: AuxQueue,
  source: ByteSource,
  segments: AuxSegment[],
): Promise<void> {
  for (const [index, buffer] of buffers.entries()) {
    const repeatedBytes = index === 0 ? 0 : await countRepeatedBytes(source, buffers[index - 1], buffer);
    if (repeatedBytes === buffer.size) continue;
    segments.push({
      ...createSegment(buffer, buffer.position + repeatedBytes, endPosition(buffer)),
      mayStartMidRecord: true,
    });
  }
}

/**
 * Sets each segment's `opened`: a segment opens no earlier than the previous segment of its CPU closed.
 * `segments` must be in the order of their times.
 */
function setOpeningTimes(segments: AuxSegment[], traceStartByCpu: ReadonlyMap<number, bigint>): void {
  const lastClosingByCpu = new Map<number, bigint>();
  for (const segment of segments) {
    // Another CPU can have written to a shared segment before the segment's own CPU started to trace. Old
    // kernels do not say which CPUs share a sink, so the start times of other CPUs cannot be used either.
    const traceStart = segment.shared ? undefined : traceStartByCpu.get(segment.cpu);
    segment.opened = lastClosingByCpu.get(segment.cpu) ?? traceStart ?? 0n;
    lastClosingByCpu.set(segment.cpu, segment.time);
  }
}

/**
 * Tells whether an extent is padding and no trace. A driver can skip much of a ring buffer, which it then
 * fills with one repeated byte. Only a few bytes from the middle are tested.
 */
async function isFiller(source: ByteSource, { offset, size }: Extent): Promise<boolean> {
  const bytes = await readRange(source, offset + Math.floor(size / 2), FILLER_PROBE_BYTES);
  return bytes.every((byte) => byte === bytes[0]);
}

/** `info` must describe CoreSight trace or SPE. */
export async function matchSegments(
  source: ByteSource,
  info: TraceInfo,
  trace: CollectedTrace,
): Promise<MatchedTrace> {
  const { queues, strays } = groupIntoQueues(trace.buffers, trace.auxRecords);
  const segments: AuxSegment[] = [];
  const uncovered: Extent[] = [];
  const recordsWithoutTrace = [strays];
  for (const queue of queues) {
    if (info.kind === "etm") recordsWithoutTrace.push(matchCoreSight(queue, info.units, segments, uncovered));
    else if (holdsSnapshots(queue)) await addSpeSnapshots(queue, source, segments);
    else recordsWithoutTrace.push(matchSpe(queue, segments));
  }
  segments.sort((a, b) => byTime(a, b) || a.offset - b.offset);
  setOpeningTimes(segments, trace.traceStartByCpu);

  const traceWithoutRecords: Extent[] = [];
  for (const extent of uncovered) {
    if (!(await isFiller(source, extent))) traceWithoutRecords.push(extent);
  }
  return { segments, recordsWithoutTrace: recordsWithoutTrace.flat(), traceWithoutRecords };
}
