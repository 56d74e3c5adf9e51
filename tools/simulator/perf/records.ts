/** Names and layouts from Linux's perf_event.h and perf's description of its file format. */
import { concat, cString, u16, u32 } from "../bytes.ts";

export const RecordType = {
  MMAP: 1,
  LOST: 2,
  COMM: 3,
  EXIT: 4,
  FORK: 7,
  SAMPLE: 9,
  MMAP2: 10,
  AUX: 11,
  ITRACE_START: 12,
  LOST_SAMPLES: 13,
  SWITCH: 14,
  SWITCH_CPU_WIDE: 15,
  AUX_OUTPUT_HW_ID: 21,
  HEADER_ATTR: 64,
  FINISHED_ROUND: 68,
  AUXTRACE_INFO: 70,
  AUXTRACE: 71,
  TIME_CONV: 79,
  HEADER_FEATURE: 80,
  COMPRESSED: 81,
  COMPRESSED2: 83,
} as const;

export const Misc = {
  KERNEL: 1,
  USER: 2,
  COMM_EXEC: 0x2000,
  SWITCH_OUT: 0x2000,
  MMAP_DATA: 0x2000,
  MMAP_BUILD_ID: 0x4000,
  BUILD_ID_SIZE: 0x8000,
} as const;

export const Feature = {
  BUILD_ID: 2,
  HOSTNAME: 3,
  OSRELEASE: 4,
  VERSION: 5,
  ARCH: 6,
  NRCPUS: 7,
  CPUID: 9,
  CMDLINE: 11,
  EVENT_DESC: 12,
  NUMA_TOPOLOGY: 14,
  PMU_MAPPINGS: 16,
  AUXTRACE: 18,
  MEM_TOPOLOGY: 22,
  COMPRESSED: 27,
} as const;

export const AuxFlag = { TRUNCATED: 1, OVERWRITE: 2, PARTIAL: 4, COLLISION: 8, RAW: 0x100 } as const;
export const AuxtraceType = { CS_ETM: 3, ARM_SPE: 4 } as const;

/** The number that the simulated kernel gives the tracing PMU. */
export const PMU_TYPE = 9;
/** The sample IDs of the trace event, and of the dummy event that tracks tasks and mappings. */
export const TRACE_EVENT_ID = 101;
export const TRACKING_EVENT_ID = 102;

/** When sessions begin, on perf's clock. */
export const START_NS = 1_000_000_000_000;

export function encodeRecord(type: number, body: Uint8Array = Buffer.alloc(0), misc = 0): Buffer {
  return concat(u32(type), u16(misc, 8 + body.length), body);
}

/** A string of a feature section. */
export function sizedString(text: string): Buffer {
  const data = cString(text, 64);
  return concat(u32(data.length), data);
}
