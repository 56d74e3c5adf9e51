// Sorts the AUX records and the trace buffers of a perf.data into queues, perf's word for all that came from
// one ring buffer, and finds the trace buffer that holds the bytes of each AUX record. Indexing needs this to
// tell a decoder where in the file each stretch of trace lies.
//
// An AUX record is the kernel's notice that the hardware has written a range of the ring buffer. A trace
// buffer is the bytes that perf then copied into the file, after an AUXTRACE record. Both state their range
// as a position, which counts all bytes ever written to the ring buffer and is no file offset.

import { getOrAdd } from "../base/collections.ts";
import { AuxFlag } from "./record-types.ts";
import type { AuxRecord, RingRange, TraceBuffer } from "./segments.ts";

/** The trace buffers and the AUX records of one CPU or one thread, in the order of the file. */
export interface AuxQueue {
  buffers: TraceBuffer[];
  records: AuxRecord[];
}

/** The part of an AUX record's trace that one buffer holds, as positions in the ring buffer. */
export interface RecordPart {
  record: AuxRecord;
  from: number;
  until: number;
}

export interface LocatedRecords {
  /** Every buffer of the queue, in the order of the file, with its parts in the order of their positions. */
  partsByBuffer: Map<TraceBuffer, RecordPart[]>;
  /** The records whose trace is not wholly in any buffer. */
  incomplete: AuxRecord[];
}

export const endPosition = (range: RingRange): number => range.position + range.size;

/** Tells whether a record is from perf's snapshot mode (`-S`), in which the hardware overwrites old trace. */
export const isOverwriting = (record: AuxRecord): boolean => (record.flags & AuxFlag.OVERWRITE) !== 0;

/** In snapshot mode, the position in an AUX record is the end of its range. */
export const startPosition = (record: AuxRecord): number =>
  isOverwriting(record) ? record.position - record.size : record.position;

/**
 * Makes a queue for each CPU or thread that has trace buffers, and adds the AUX records to them. It drops the
 * records of size zero. The strays are the records whose CPU or thread has no trace buffer.
 */
export function groupIntoQueues(
  buffers: TraceBuffer[],
  records: AuxRecord[],
): { queues: AuxQueue[]; strays: AuxRecord[] } {
  const byCpu = new Map<number, AuxQueue>();
  const byThread = new Map<number, AuxQueue>();
  const emptyQueue = (): AuxQueue => ({ buffers: [], records: [] });
  for (const buffer of buffers) {
    const queue =
      buffer.cpu >= 0 ? getOrAdd(byCpu, buffer.cpu, emptyQueue) : getOrAdd(byThread, buffer.tid, emptyQueue);
    queue.buffers.push(buffer);
  }

  const queues = [...byCpu.values(), ...byThread.values()];
  const onlyQueue = queues.length === 1 ? queues[0] : undefined;
  const strays: AuxRecord[] = [];
  for (const record of records) {
    if (record.size === 0) continue;
    // A record can lack the CPU or the thread by which the queues are keyed. Such a record can still be
    // placed if there is only one queue.
    const namesNoQueue = byCpu.size ? record.cpu < 0 : record.tid < 0;
    const queue = byCpu.get(record.cpu) ?? byThread.get(record.tid) ?? (namesNoQueue ? onlyQueue : undefined);
    if (queue) queue.records.push(record);
    else strays.push(record);
  }
  return { queues, strays };
}

/**
 * Gives each record to the buffer that holds most of its trace. Several buffers can hold some of that trace,
 * because perf pads each buffer, and because successive snapshots of a ring buffer can repeat bytes.
 */
export function locateRecords({ buffers, records }: AuxQueue): LocatedRecords {
  const partsByBuffer = new Map<TraceBuffer, RecordPart[]>(buffers.map((buffer) => [buffer, []]));
  const incomplete: AuxRecord[] = [];
  const sorted = buffers.toSorted((a, b) => a.position - b.position);
  // The records are visited in the order of their starts, so a buffer that ends before one record's start
  // cannot hold any later record either.
  let firstCandidate = 0;
  for (const record of records.toSorted((a, b) => startPosition(a) - startPosition(b))) {
    const from = startPosition(record);
    const until = from + record.size;
    while (firstCandidate < sorted.length && endPosition(sorted[firstCandidate]) <= from) firstCandidate++;

    let bestBuffer: TraceBuffer | undefined;
    let bestOverlap = 0;
    for (let n = firstCandidate; n < sorted.length && sorted[n].position < until; n++) {
      const overlap = Math.min(until, endPosition(sorted[n])) - Math.max(from, sorted[n].position);
      if (overlap <= 0 || overlap < bestOverlap) continue;
      bestBuffer = sorted[n];
      bestOverlap = overlap;
    }

    if (bestBuffer) {
      const start = Math.max(from, bestBuffer.position);
      partsByBuffer.get(bestBuffer)?.push({ record, from: start, until: start + bestOverlap });
    }
    // In snapshot mode, old trace is overwritten on purpose, so a record that lacks some is not reported.
    if (bestOverlap < record.size && !isOverwriting(record)) incomplete.push(record);
  }
  return { partsByBuffer, incomplete };
}
