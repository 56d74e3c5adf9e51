// The type numbers and flags of the records in a perf.data. The keys of the tables of types and of AUX flags
// are also the names that users see.

/**
 * The PERF_RECORD_* types. The kernel's are `enum perf_event_type` in include/uapi/linux/perf_event.h. From
 * 64 on, they are `enum perf_user_event_type` in tools/lib/perf/include/perf/event.h, where some names have
 * the prefix HEADER_.
 */
export const RecordType = {
  MMAP: 1,
  LOST: 2,
  COMM: 3,
  EXIT: 4,
  THROTTLE: 5,
  UNTHROTTLE: 6,
  FORK: 7,
  READ: 8,
  SAMPLE: 9,
  MMAP2: 10,
  AUX: 11,
  ITRACE_START: 12,
  LOST_SAMPLES: 13,
  SWITCH: 14,
  SWITCH_CPU_WIDE: 15,
  NAMESPACES: 16,
  KSYMBOL: 17,
  BPF_EVENT: 18,
  CGROUP: 19,
  TEXT_POKE: 20,
  AUX_OUTPUT_HW_ID: 21,
  CALLCHAIN_DEFERRED: 22,
  ATTR: 64,
  EVENT_TYPE: 65,
  TRACING_DATA: 66,
  BUILD_ID: 67,
  FINISHED_ROUND: 68,
  ID_INDEX: 69,
  AUXTRACE_INFO: 70,
  AUXTRACE: 71,
  AUXTRACE_ERROR: 72,
  THREAD_MAP: 73,
  CPU_MAP: 74,
  STAT_CONFIG: 75,
  STAT: 76,
  STAT_ROUND: 77,
  EVENT_UPDATE: 78,
  TIME_CONV: 79,
  FEATURE: 80,
  COMPRESSED: 81,
  FINISHED_INIT: 82,
  COMPRESSED2: 83,
  BPF_METADATA: 84,
} as const;

/** PERF_RECORD_USER_TYPE_START: from this type on, perf itself writes the records, with no `sample_id`. */
export const FIRST_USER_TYPE = 64;

/** SIMPLE_PERF_RECORD_TYPE_START: Android's simpleperf numbers its own records from here. */
export const FIRST_SIMPLEPERF_TYPE = 0x8000;

/** The SIMPLE_PERF_RECORD_* types in simpleperf's record.h. */
export const SimpleperfType = {
  KERNEL_SYMBOL: 0x8001,
  SPLIT: 0x8004,
  SPLIT_END: 0x8005,
  EVENT_ID: 0x8006,
  UNWINDING_RESULT: 0x8008,
} as const;

const NAMES_BY_TYPE = new Map<number, string>(
  Object.entries({ ...RecordType, ...SimpleperfType }).map(([name, type]) => [type, name]),
);

export const isKnownType = (type: number): boolean => NAMES_BY_TYPE.has(type);

export function recordName(type: number): string {
  return NAMES_BY_TYPE.get(type) ?? `TYPE_${type}`;
}

/** The PERF_RECORD_MISC_* values of a header's `misc`. What a high bit means depends on the record's type. */
export const Misc = {
  CPUMODE_MASK: 7,
  KERNEL: 1,
  USER: 2,
  GUEST_KERNEL: 4,
  GUEST_USER: 5,
  MMAP_DATA: 1 << 13,
  COMM_EXEC: 1 << 13,
  /** perf sets this bit in the FORK records that it synthesizes for threads that were already running. */
  FORK_EXEC: 1 << 13,
  SWITCH_OUT: 1 << 13,
  MMAP_BUILD_ID: 1 << 14,
  BUILD_ID_SIZE: 1 << 15,
  LOST_SAMPLES_BPF: 1 << 15,
} as const;

/**
 * The PERF_AUX_FLAG_* bits of an AUX record. RAW is CORESIGHT_FORMAT_RAW: the trace is of one CPU, and is not
 * wrapped in the 16-byte frames of CoreSight's formatter.
 */
export const AuxFlag = { TRUNCATED: 1, OVERWRITE: 2, PARTIAL: 4, COLLISION: 8, RAW: 0x100 } as const;
