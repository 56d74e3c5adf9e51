// Describes the hardware that produced a capture's trace: the CoreSight trace units with their registers, or
// the SPE instances. auxtrace-info.ts fills these types in from the file. The registers are named as in Arm's
// ETMv4 Architecture Specification (IHI 0064) and, for ETMv3 and PTM, in IHI 0014 and IHI 0035.
//
// A trace unit is the hardware that traces one CPU, and a sink is a device that stores trace. An SPE instance
// is one PMU of the Statistical Profiling Extension.

import { bitField } from "../base/bits.ts";

/** The kinds in the order of `enum auxtrace_type` in tools/perf/util/auxtrace.h. */
export const TRACE_KINDS = [
  "unknown",
  "intel_pt",
  "intel_bts",
  "etm",
  "spe",
  "s390_cpumsf",
  "hisi_ptt",
] as const;
/** The kind "etm" is CoreSight trace of any protocol: ETMv3, PTM, ETMv4 or ETE. */
export type TraceKind = (typeof TRACE_KINDS)[number];

/**
 * In AUXTRACE_INFO, each CPU's metadata begins with a 64-bit magic, which has one of these in both halves.
 */
export const CpuMetadataMagic = {
  ETM3: 0x30303030,
  ETM4: 0x40404040,
  ETE: 0x50505050,
  SPE: 0x10101010,
} as const;

/** One CPU's trace unit. The names of the members are those of core/sources/coresight/trace_unit.h. */
export interface TraceUnit {
  cpu: number;
  /** The sink that the unit writes to. Sinks are numbered from 0, and each has its own trace IDs. */
  sink: number;
  traceId: number;
  /** TRCCONFIGR. For ETMv3 and PTM, it holds the equivalents of the options in `etmcr`. */
  configr: number;
  /** TRCIDR0, TRCIDR1, TRCIDR2 and TRCIDR8. */
  idr0: number;
  idr1: number;
  idr2: number;
  idr8: number;
  /** TRCDEVARCH, which is zero for anything but ETE. */
  devarch: number;
  /** Whether the unit's timestamps can be converted to perf's clock. */
  onPerfClock: boolean;
  /** The registers of ETMv3 and PTM, which are zero for other units. */
  etmcr: number;
  etmccer: number;
  etmidr: number;
}

export interface CpuModel {
  /** The CPU -1 stands for per-thread buffers. */
  cpu: number;
  /** The value of MIDR_EL1, which identifies the model. */
  midr: number;
}

export interface TraceInfo {
  kind: TraceKind;
  /** The CoreSight trace units. */
  units: TraceUnit[];
  /** The models of the CPUs, as far as SPE's metadata names them. */
  models: CpuModel[];
  /** The `perf_event_attr.type` of each SPE instance. */
  pmuTypes: number[];
  /** The largest of the minimum sampling intervals of the SPE instances, in operations. */
  minInterval?: number;
  /** The CPUs that have SPE, if the metadata lists them. */
  speCpus: { cpu: number; pmuType: number; minInterval: number }[];
  /** Why the trace cannot be decoded, worded as the end of a sentence. */
  unsupported?: string;
}

/** The bits of TRCCONFIGR. */
export const Configr = {
  BRANCH_BROADCAST: 1 << 3, // BB
  CYCLE_COUNTS: 1 << 4, // CCI
  CONTEXT_ID: 1 << 6, // CID
  VMID: (1 << 7) | (1 << 15), // VMID and VMIDOPT
  TIMESTAMPS: 1 << 11, // TS
  RETURN_STACK: 1 << 12, // RS
} as const;

/** The bits of ETMCR, the main control register of ETMv3 and PTM. */
export const Etmcr = {
  DATA_ACCESS: 3 << 2,
  BRANCH_BROADCAST: 1 << 8,
  CYCLE_ACCURATE: 1 << 12,
  /** Both bits are set for context IDs of 32 bits. */
  CONTEXT_ID_SIZE: 3 << 14,
  DATA_ONLY: 1 << 20,
  TIMESTAMPS: 1 << 28,
  RETURN_STACK: 1 << 29,
} as const;

/** A thread ID needs all 32 bits of a CONTEXTIDR register. */
const CONTEXT_ID_BYTES = 4;
const PTM_MAJOR_VERSION = 3;

/** Tells from TRCIDR2 whether a unit can trace all of CONTEXTIDR_EL1. */
export function tracesContextIdEl1(idr2: number): boolean {
  const cidSize = bitField(idr2, 9, 5);
  return cidSize === CONTEXT_ID_BYTES;
}

/** Tells from TRCIDR2 whether a unit can trace all of CONTEXTIDR_EL2, which it does in place of the VMID. */
export function tracesContextIdEl2(idr2: number): boolean {
  const vmidSize = bitField(idr2, 14, 10);
  const vmidOpt = bitField(idr2, 30, 29);
  return vmidSize >= CONTEXT_ID_BYTES && vmidOpt !== 0;
}

/** Tells from TRCIDR0 whether a unit has timestamps. */
export function tracesTimestamps(idr0: number): boolean {
  const tsSize = bitField(idr0, 28, 24);
  return tsSize !== 0;
}

/** Tells from TRCIDR0 whether a unit can count cycles. */
export function tracesCycles(idr0: number): boolean {
  const trcCci = bitField(idr0, 7, 7);
  return trcCci !== 0;
}

/** Tells from ETMIDR whether a unit is a PTM, and not an ETMv3. */
export function isPtm(etmidr: number): boolean {
  const majorVersion = bitField(etmidr, 11, 8);
  return majorVersion === PTM_MAJOR_VERSION;
}

/**
 * Returns a unit's options as bits of TRCCONFIGR, for display. For ETMv3 and PTM, `configr` lacks the return
 * stack and branch broadcast, so these two are added from ETMCR.
 */
export function enabledOptions({ configr, etmcr }: TraceUnit): number {
  let options = configr;
  if (etmcr & Etmcr.RETURN_STACK) options |= Configr.RETURN_STACK;
  if (etmcr & Etmcr.BRANCH_BROADCAST) options |= Configr.BRANCH_BROADCAST;
  return options;
}

/** Returns a name such as "ETE", "ETMv4.2" or "PTM 1.1". */
export function protocolName({
  devarch,
  idr1,
  etmidr,
}: Pick<TraceUnit, "devarch" | "idr1" | "etmidr">): string {
  // ETMIDR and TRCIDR1 have the minor version in the same bits.
  const minorVersion = bitField(etmidr || idr1, 7, 4);
  if (etmidr) return isPtm(etmidr) ? `PTM 1.${minorVersion}` : `ETMv3.${minorVersion}`;
  return devarch ? "ETE" : `ETMv4.${minorVersion}`;
}
