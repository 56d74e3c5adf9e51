/** From Linux's perf_event.h, and from 64 on perf's own. */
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

/** Android's simpleperf numbers its own records from here. */
export const FIRST_SIMPLEPERF_TYPE = 0x8000;

export const SimpleperfType = {
  KERNEL_SYMBOL: 0x8001,
  SPLIT: 0x8004,
  SPLIT_END: 0x8005,
  EVENT_ID: 0x8006,
  UNWINDING_RESULT: 0x8008,
} as const;

const NAMES = new Map<number, string>(
  Object.entries({ ...RecordType, ...SimpleperfType }).map(([name, type]) => [type, name]),
);

export const isKnownType = (type: number): boolean => NAMES.has(type);

export function recordName(type: number): string {
  return NAMES.get(type) ?? `TYPE_${type}`;
}

/** Bits of a record's `misc` field. Their meaning depends on the type. */
export const Misc = {
  MODE: 7,
  MODE_KERNEL: 1,
  MODE_USER: 2,
  MODE_GUEST_KERNEL: 4,
  MODE_GUEST_USER: 5,
  MMAP_DATA: 0x2000,
  COMM_EXEC: 0x2000,
  FORK_SYNTHESIZED: 0x2000,
  SWITCH_OUT: 0x2000,
  MMAP_BUILD_ID: 0x4000,
  BUILD_ID_SIZE: 0x8000,
  LOST_SAMPLES_BPF: 0x8000,
} as const;

export const AuxFlag = { TRUNCATED: 1, OVERWRITE: 2, PARTIAL: 4, COLLISION: 8, RAW: 0x100 } as const;
