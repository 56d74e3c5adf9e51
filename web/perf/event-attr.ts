// Parses `struct perf_event_attr`, which says what an event counts and which fields its records have.
// The constants are those of include/uapi/linux/perf_event.h.

import { countBits } from "../base/bits.ts";
import type { FieldReader } from "../io/fields.ts";

/** The PERF_SAMPLE_* bits of `sample_type`. */
export const Sample = {
  IP: 1 << 0,
  TID: 1 << 1,
  TIME: 1 << 2,
  ADDR: 1 << 3,
  READ: 1 << 4,
  CALLCHAIN: 1 << 5,
  ID: 1 << 6,
  CPU: 1 << 7,
  PERIOD: 1 << 8,
  STREAM_ID: 1 << 9,
  RAW: 1 << 10,
  BRANCH_STACK: 1 << 11,
  REGS_USER: 1 << 12,
  STACK_USER: 1 << 13,
  IDENTIFIER: 1 << 16,
} as const;

/** The PERF_SAMPLE_BRANCH_* bits of `branch_sample_type`. */
export const BranchSample = { CALL_STACK: 1 << 11, HW_INDEX: 1 << 17, COUNTERS: 1 << 19 } as const;

/** The PERF_FORMAT_* bits of `read_format`. */
export const ReadFormat = {
  TOTAL_TIME_ENABLED: 1 << 0,
  TOTAL_TIME_RUNNING: 1 << 1,
  ID: 1 << 2,
  GROUP: 1 << 3,
  LOST: 1 << 4,
} as const;

/** The one-bit fields `freq`, `sample_id_all` and `use_clockid` share the word after `read_format`. */
const FREQ = 1 << 10;
export const SAMPLE_ID_ALL = 1 << 18;
const USE_CLOCKID = 1 << 25;

/** The byte offsets of the fields of `struct perf_event_attr`. */
const AttrOffset = {
  TYPE: 0,
  CONFIG: 8,
  SAMPLE_PERIOD_OR_FREQ: 16,
  SAMPLE_TYPE: 24,
  READ_FORMAT: 32,
  FLAGS: 40,
  CONFIG1: 56,
  CONFIG2: 64,
  BRANCH_SAMPLE_TYPE: 72,
  SAMPLE_REGS_USER: 80,
  CONFIG3: 128,
} as const;

/** The fields of `struct perf_event_attr` that Sightline uses. Of the bit masks, it keeps the low 32 bits. */
export interface Attribute {
  type: number;
  /** The values of `config`, `config1`, `config2` and `config3`. */
  config: bigint[];
  /** An event has either a period (events for each sample) or a frequency (samples a second). */
  period?: number;
  frequency?: number;
  sampleType: number;
  readFormat: number;
  /** Whether the kernel's records other than samples end in a `struct sample_id`. */
  hasSampleIdAll: boolean;
  /** Whether the records have the clock that `perf record -k` chose, and not perf's own. */
  usesClockId: boolean;
  branchSampleType: number;
  sampleRegsUser: bigint;
}

/** Throws a RangeError if `attr` lacks a field that every kernel has. */
export function parseAttribute(attr: FieldReader): Attribute {
  function fieldAt(offset: number): FieldReader {
    const field = attr.copy();
    field.skip(offset);
    return field;
  }

  /** Older kernels have shorter attributes, and a field that they lack is zero. */
  function optionalU64At(offset: number): bigint {
    return offset + 8 <= attr.remaining ? fieldAt(offset).u64() : 0n;
  }

  const flags = fieldAt(AttrOffset.FLAGS).u32();
  const periodOrFrequency = fieldAt(AttrOffset.SAMPLE_PERIOD_OR_FREQ).u64AsNumber();
  return {
    type: fieldAt(AttrOffset.TYPE).u32(),
    config: [AttrOffset.CONFIG, AttrOffset.CONFIG1, AttrOffset.CONFIG2, AttrOffset.CONFIG3].map(
      optionalU64At,
    ),
    period: flags & FREQ ? undefined : periodOrFrequency,
    frequency: flags & FREQ ? periodOrFrequency : undefined,
    sampleType: fieldAt(AttrOffset.SAMPLE_TYPE).u32(),
    readFormat: fieldAt(AttrOffset.READ_FORMAT).u32(),
    hasSampleIdAll: (flags & SAMPLE_ID_ALL) !== 0,
    usesClockId: (flags & USE_CLOCKID) !== 0,
    branchSampleType: Number(BigInt.asUintN(32, optionalU64At(AttrOffset.BRANCH_SAMPLE_TYPE))),
    sampleRegsUser: optionalU64At(AttrOffset.SAMPLE_REGS_USER),
  };
}

/** Returns the bytes of the fields that these bits of `sample_type` or `read_format` select, 8 for each. */
export const bytesOfWords = (bits: number): number => 8 * countBits(bits);
