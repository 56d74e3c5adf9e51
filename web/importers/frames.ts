// Works out how a raw dump of CoreSight trace (the bare contents of a trace buffer) is framed and which trace
// IDs it has, and strips what a trace port or a debug probe has added. The importers need this to wrap the
// dump in a perf.data.
//
// A trace unit traces one CPU. The CoreSight formatter interleaves the trace of several units in frames of 16
// bytes, and marks each unit's data with its trace ID. This file unpacks frames only to count syncs; the
// decoding is done in C++. A "sync" here is an Alignment Synchronization (A-Sync) packet with a Trace Info
// packet after it, which is where decoding can start. Reading a dump with the wrong framing garbles its
// syncs, so the framing that shows the most syncs is taken to be right.

import { sum } from "../base/collections.ts";
import { type ByteSource, readChunks } from "../io/byte-source.ts";
import { FRAME_BYTES } from "../perf/segments.ts";

/**
 * With "none", the dump is the unformatted trace of one unit. With "frames", the dump is plain frames, as a
 * sink (such as an ETR) writes them to memory. A trace "port" adds synchronization patterns to the frames,
 * which are unrelated to A-Sync packets, and Arm's "dstream" probe also adds footers.
 */
export type Framing = "none" | "frames" | "port" | "dstream";

// A DSTREAM probe writes blocks, each of which ends with 8 bytes that are not trace.
const DSTREAM_BLOCK_BYTES = 512;
const DSTREAM_TRACE_BYTES = 504;

/**
 * The full synchronization pattern: the four bytes that a trace port sends between frames. The first byte is
 * in the highest bits, and `| 0` makes the value signed, as the result of `<<` is.
 */
const FULL_FRAME_SYNC = 0xffffff7f | 0;
/**
 * The first byte of the two-byte (half-word) pattern with which a port fills idle time. No frame has this
 * value at an even offset.
 */
const HALF_SYNC_START = 0xff;
/** The last byte of a frame holds one auxiliary bit for each of the frame's even bytes. */
const AUXILIARY_BYTE = FRAME_BYTES - 1;

const TRACE_ID_COUNT = 128;
// The IDs in this range are reserved, and a formatter never writes them.
const FIRST_RESERVED_ID = 0x70;
const LAST_RESERVED_ID = 0x7c;
/** The ID under which the syncs of trace without frames are counted. */
const UNFRAMED_ID = 1;

// In ETMv4 and ETE, an Alignment Synchronization packet is eleven zeros and then 0x80.
const ASYNC_ZERO_COUNT = 11;
const ASYNC_LAST_BYTE = 0x80;
const TRACE_INFO_HEADER = 0x01;
/** In place of a count of zeros, this says that the last byte completed an A-Sync packet. */
const JUST_AFTER_ASYNC = -1;

/** The framing is judged by at most this many bytes at the start of a dump. */
const MAX_JUDGED_BYTES = 4 << 20;

/** Yields the whole frames that a trace port sent after its first full synchronization pattern. */
async function* framesFromPort(dump: ByteSource, hasFooters: boolean): AsyncGenerator<Uint8Array, void> {
  const frame = new Uint8Array(FRAME_BYTES);
  let bytesInFrame = 0;
  let isSynchronized = false;
  let lastFourBytes = 0;
  // The first byte of an unfinished half-word, or -1 between half-words.
  let evenByte = -1;
  let dumpOffset = 0;

  for await (const chunk of readChunks(dump)) {
    const frames = new Uint8Array(chunk.length + FRAME_BYTES);
    let outputBytes = 0;
    for (const byte of chunk) {
      const isFooter = hasFooters && dumpOffset % DSTREAM_BLOCK_BYTES >= DSTREAM_TRACE_BYTES;
      dumpOffset++;
      if (isFooter) continue;

      lastFourBytes = (lastFourBytes << 8) | byte;
      if (lastFourBytes === FULL_FRAME_SYNC) {
        isSynchronized = true;
        bytesInFrame = 0;
        evenByte = -1;
        continue;
      }
      if (!isSynchronized) continue;
      if (evenByte < 0) {
        evenByte = byte;
        continue;
      }

      // A half-word is complete. It belongs to the frame, unless it is a half-word synchronization pattern.
      if (evenByte !== HALF_SYNC_START) {
        frame[bytesInFrame] = evenByte;
        frame[bytesInFrame + 1] = byte;
        bytesInFrame += 2;
      }
      evenByte = -1;
      if (bytesInFrame === FRAME_BYTES) {
        frames.set(frame, outputBytes);
        outputBytes += FRAME_BYTES;
        bytesInFrame = 0;
      }
    }
    yield frames.subarray(0, outputBytes);
  }
}

/** Yields a dump as a sink would have written it to memory. */
export function readFrames(dump: ByteSource, framing: Framing): AsyncGenerator<Uint8Array, void> {
  if (framing === "none" || framing === "frames") return readChunks(dump);
  return framesFromPort(dump, framing === "dstream");
}

/** Counts, for each trace ID, the Alignment Synchronization packets that a Trace Info packet follows. */
class SyncCounter {
  readonly countsById = new Map<number, number>();
  /** For each ID, the number of zeros that its trace so far ends with, or `JUST_AFTER_ASYNC`. */
  private readonly zeroRuns = new Int32Array(TRACE_ID_COUNT);
  /**
   * The trace ID that the data in the frames belongs to. Until a frame sets the ID, it is 0, which no unit
   * has.
   */
  private currentId = 0;

  addByte(id: number, byte: number): void {
    const zeroRun = this.zeroRuns[id];
    if (zeroRun === JUST_AFTER_ASYNC && byte === TRACE_INFO_HEADER) {
      this.countsById.set(id, (this.countsById.get(id) ?? 0) + 1);
    }
    if (byte === 0) this.zeroRuns[id] = Math.max(zeroRun, 0) + 1;
    else if (byte === ASYNC_LAST_BYTE && zeroRun >= ASYNC_ZERO_COUNT) this.zeroRuns[id] = JUST_AFTER_ASYNC;
    else this.zeroRuns[id] = 0;
  }

  /**
   * An odd byte of a frame is always data. An even byte with bit 0 set changes the ID, and its auxiliary bit
   * says whether the next byte still belongs to the old ID. Any other even byte is data, whose bit 0 is the
   * auxiliary bit.
   */
  addFrames(bytes: Uint8Array): void {
    for (let start = 0; start + FRAME_BYTES <= bytes.length; start += FRAME_BYTES) {
      const auxiliaryBits = bytes[start + AUXILIARY_BYTE];
      for (let offset = 0; offset < AUXILIARY_BYTE; offset += 2) {
        const evenByte = bytes[start + offset];
        const auxiliaryBit = (auxiliaryBits >> (offset >> 1)) & 1;
        const previousId = this.currentId;
        if (evenByte & 1) this.currentId = evenByte >> 1;
        else this.addByte(previousId, evenByte | auxiliaryBit);
        if (offset + 1 < AUXILIARY_BYTE) {
          this.addByte(auxiliaryBit ? previousId : this.currentId, bytes[start + offset + 1]);
        }
      }
    }
  }
}

/** Reads a dump with the given framing, and counts the syncs of each valid trace ID. */
async function countSyncs(dump: ByteSource, framing: Framing): Promise<Map<number, number>> {
  const counter = new SyncCounter();
  for await (const chunk of readFrames(dump, framing)) {
    if (framing === "none") {
      for (const byte of chunk) counter.addByte(UNFRAMED_ID, byte);
    } else {
      counter.addFrames(chunk);
    }
  }
  return new Map([...counter.countsById].filter(([id]) => id > 0 && id < FIRST_RESERVED_ID));
}

function isChangeToReservedId(byte: number, offset: number): boolean {
  const id = byte >> 1;
  return offset % 2 === 0 && (byte & 1) === 1 && id >= FIRST_RESERVED_ID && id <= LAST_RESERVED_ID;
}

/**
 * Trace without frames is full of Atom packets (the outcomes of branches). Read as frames, many of their
 * bytes would be changes to reserved IDs, which real frames never have.
 */
async function looksUnframed(dump: ByteSource): Promise<boolean> {
  for await (const chunk of readChunks(dump)) {
    if (chunk.some(isChangeToReservedId)) return true;
  }
  return false;
}

/** Returns the framing with which the most syncs appear, or undefined if no framing shows a sync. */
export async function guessFraming(dump: ByteSource): Promise<Framing | undefined> {
  const excerpt = { size: Math.min(dump.size, MAX_JUDGED_BYTES), readInto: dump.readInto.bind(dump) };
  const framed: Framing[] = ["frames", "port", "dstream"];
  // In a tie, the framing that is tried first wins.
  const framings: Framing[] = (await looksUnframed(excerpt)) ? ["none", ...framed] : [...framed, "none"];

  let bestFraming: Framing | undefined;
  let bestCount = 0;
  for (const framing of framings) {
    const countsById = await countSyncs(excerpt, framing);
    const count = sum(countsById.values());
    if (count > bestCount) {
      bestFraming = framing;
      bestCount = count;
    }
  }
  return bestFraming;
}

/** Returns the IDs that have decodable trace, in ascending order. A dump without frames has no IDs. */
export async function traceIdsIn(dump: ByteSource, framing: Framing): Promise<number[]> {
  if (framing === "none") return [];
  const countsById = await countSyncs(dump, framing);
  return [...countsById.keys()].sort((a, b) => a - b);
}
