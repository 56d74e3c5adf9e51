// Parsers for the bodies of perf.data records, shared by indexing and by the record dump. A body is what
// follows `struct perf_event_header`. The layouts are those of `struct perf_record_*` in
// tools/lib/perf/include/perf/event.h. Each parser throws a RangeError if the body is too short.

import { type FieldReader, toHex } from "../io/fields.ts";
import { Misc } from "./record-types.ts";

/** The fields with which both PERF_RECORD_MMAP and PERF_RECORD_MMAP2 begin. */
export interface MmapRecord {
  pid: number;
  tid: number;
  start: bigint;
  length: bigint;
  pgoff: bigint;
}

export function readMmap(body: FieldReader): MmapRecord {
  return { pid: body.i32(), tid: body.i32(), start: body.u64(), length: body.u64(), pgoff: body.u64() };
}

/**
 * The bits of MMAP2's `prot`. Android's simpleperf sets JIT_SYMFILE_MAP on a file that only names JIT code.
 */
export const Prot = { READ: 1, WRITE: 2, EXEC: 4, JIT_SYMFILE_MAP: 0x4000 } as const;

/** What PERF_RECORD_MMAP2 has between `pgoff` and the file name. */
export interface Mmap2Fields {
  /** The build ID in hexadecimal, or undefined if the record has a device and an inode in its place. */
  buildId?: string;
  prot: number;
}

/** MMAP2 has a union of the device and inode with `build_id_size`, three reserved bytes and `build_id`. */
const FILE_IDENTITY_BYTES = 24;
const BUILD_ID_OFFSET = 4;

export function readMmap2Fields(body: FieldReader, misc: number): Mmap2Fields {
  const identity = body.bytes(FILE_IDENTITY_BYTES);
  const prot = body.u32();
  body.skip(4); // flags
  if (!(misc & Misc.MMAP_BUILD_ID)) return { prot };
  const buildIdSize = identity[0];
  return { prot, buildId: toHex(identity.subarray(BUILD_ID_OFFSET, BUILD_ID_OFFSET + buildIdSize)) };
}

/** PERF_RECORD_FORK or PERF_RECORD_EXIT. */
export interface ForkRecord {
  pid: number;
  parentPid: number;
  tid: number;
  parentTid: number;
}

export function readFork(body: FieldReader): ForkRecord {
  return { pid: body.i32(), parentPid: body.i32(), tid: body.i32(), parentTid: body.i32() };
}

/** PERF_RECORD_AUXTRACE, which `size` bytes of trace follow in the file. */
export interface AuxtraceRecord {
  size: number;
  /** perf's `offset`: how many bytes had been written to the ring buffer before these. */
  position: number;
  /** perf's `idx`, which numbers the ring buffers. */
  queue: number;
  /** A per-CPU buffer can have the thread -1, and a per-thread buffer has the CPU -1. */
  tid: number;
  cpu: number;
}

export function readAuxtrace(body: FieldReader): AuxtraceRecord {
  const size = body.u64AsNumber();
  const position = body.u64AsNumber();
  body.skip(8); // reference
  return { size, position, queue: body.u32(), tid: body.i32(), cpu: body.i32() };
}

/**
 * The `time_*` fields of PERF_RECORD_TIME_CONV. They convert the counter ticks in a trace to perf's time:
 * `zero + ((cycles + ((ticks - cycles) & mask)) * multiplier >> shift)`.
 */
export interface Clock {
  shift: number;
  multiplier: bigint;
  zero: bigint;
  cycles: bigint;
  mask: bigint;
}

/** The clock of a capture without TIME_CONV, which takes one tick for one nanosecond. */
export const IDENTITY_CLOCK: Clock = { shift: 0, multiplier: 1n, zero: 0n, cycles: 0n, mask: 2n ** 64n - 1n };

const MAX_TIME_SHIFT = 63;
/** Newer perf appends `time_cycles`, `time_mask`, `cap_user_time_zero` and `cap_user_time_short`. */
const TIME_CONV_EXTENSION_BYTES = 18;

/** Returns undefined if the record has no multiplier, and so no conversion. */
export function readTimeConv(body: FieldReader): Clock | undefined {
  const shift = body.u64AsNumber();
  const multiplier = body.u64();
  const zero = body.u64();
  if (shift > MAX_TIME_SHIFT) throw new RangeError("not a shift");
  if (multiplier === 0n) return undefined;
  const clock = { ...IDENTITY_CLOCK, shift, multiplier, zero };
  if (body.remaining < TIME_CONV_EXTENSION_BYTES) return clock;

  const cycles = body.u64();
  const mask = body.u64();
  body.skip(1); // cap_user_time_zero
  const isShortCounter = body.u8() !== 0;
  return isShortCounter ? { ...clock, cycles, mask } : clock;
}
