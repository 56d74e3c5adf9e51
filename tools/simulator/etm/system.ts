// Describes a simulated machine's CoreSight hardware, and how its kernel and perf set that up. It assigns
// trace IDs as Linux does, and encodes the description as perf's AUXTRACE_INFO record
// (tools/perf/util/cs-etm.h).

import type { Integer } from "../bytes.ts";
import { upTo } from "../lists.ts";
import { PMU_TYPE } from "../perf/records.ts";
import type { PidField } from "./packets.ts";

export interface TraceSystem {
  cpus: number;
  /**
   * With `ete`, each CPU has a TRBE that stores raw trace. With `etm4`, CPUs share ETRs that store frames.
   */
  tracer: "ete" | "etm4";
  cpusPerSink: number;
  /** The version of the AUXTRACE_INFO record's layout. */
  metadataVersion: 0 | 1 | 2;
  /**
   * The version of the AUX_OUTPUT_HW_ID records. With `none` there are none, and trace IDs are 0x10 + 2 *
   * cpu.
   */
  hwIdVersion: "0.0" | "0.1" | "none";
  pidIn: PidField;
  /**
   * When timestamps are traced: `often` is every few hundred bytes, and `sync` is only at syncs and after
   * system calls. With `zero` they are enabled but always 0.
   */
  timestamps: "often" | "sync" | "zero" | "none";
  nsPerTick: number;
  /** This only sets the configuration bit. The caller must write any cycle count packets itself. */
  cycleCounts?: boolean;
}

export const DEFAULT_SYSTEM: TraceSystem = {
  cpus: 1,
  tracer: "ete",
  cpusPerSink: 1,
  metadataVersion: 2,
  hwIdVersion: "0.1",
  pidIn: "vmid",
  timestamps: "often",
  nsPerTick: 1,
};

/**
 * The CPU model and trace unit of each kind of tracer. `magic` starts a CPU's block in the AUXTRACE_INFO
 * record. `registers` are TRCIDR0, TRCIDR1, TRCIDR2, TRCIDR8, TRCAUTHSTATUS and, for ETE, TRCDEVARCH.
 */
export const TRACERS = {
  ete: {
    midr: 0x410fd4f0,
    magic: 0x5050505050505050n,
    registers: [0x2801cea1, 0x4100fff0, 0xc0001088, 0, 0x88, 0x47705a13],
  },
  etm4: {
    midr: 0x413fd0c1,
    magic: 0x4040404040404040n,
    registers: [0x28000ea1, 0x4100f423, 0x20001088, 0, 0xcc],
  },
};

/** The bits of the trace configuration register. */
const TRCCONFIGR = { CCI: 1 << 4, CID: 1 << 6, VMID: 1 << 7, TS: 1 << 11, VMIDOPT: 1 << 15 };
const PID_CONFIG: Record<PidField, number> = {
  vmid: TRCCONFIGR.VMID | TRCCONFIGR.VMIDOPT,
  cid: TRCCONFIGR.CID,
  none: 0,
};
/** The value of the `ts_source` word that lets perf convert timestamps to its own clock. */
const TIMESTAMP_FROM_VIRTUAL_COUNTER = 1;
const FIRST_RESERVED_ID = 0x70;

/** Kernels that send no AUX_OUTPUT_HW_ID records derive the trace ID from the CPU number. */
const legacyTraceId = (cpu: number): number => 0x10 + 2 * cpu;

export const sinkIndex = (system: TraceSystem, cpu: number): number => Math.floor(cpu / system.cpusPerSink);

export function traceIdForCpu(system: TraceSystem, cpu: number): number {
  if (system.hwIdVersion === "none") return legacyTraceId(cpu);
  // Any unique ID will do, so long as a decoder cannot derive it as it does a legacy ID.
  if (system.hwIdVersion === "0.0") return system.cpus - cpu;
  // Within a sink, Linux gives each CPU its legacy ID if that is valid, and otherwise the lowest free one.
  const usedIds: number[] = [];
  const firstCpuOfSink = cpu - (cpu % system.cpusPerSink);
  for (let other = firstCpuOfSink; other <= cpu; other++) {
    let id = legacyTraceId(other) < FIRST_RESERVED_ID ? legacyTraceId(other) : 1;
    while (usedIds.includes(id)) id++;
    usedIds.push(id);
  }
  return usedIds[usedIds.length - 1];
}

/** Returns the 64-bit words of the AUXTRACE_INFO record. */
export function etmMetadata(system: TraceSystem, isSnapshot = false): Integer[] {
  const { metadataVersion, cpus } = system;
  const { magic, registers } = TRACERS[system.tracer];
  const config =
    PID_CONFIG[system.pidIn] |
    (system.cycleCounts ? TRCCONFIGR.CCI : 0) |
    (system.timestamps === "none" ? 0 : TRCCONFIGR.TS);
  const blocks = upTo(cpus).flatMap((cpu) => {
    const values = [config, legacyTraceId(cpu) % FIRST_RESERVED_ID, ...registers];
    if (metadataVersion >= 2) values.push(TIMESTAMP_FROM_VIRTUAL_COUNTER);
    const header = metadataVersion >= 1 ? [magic, cpu, values.length] : [magic, cpu];
    return [...header, ...values];
  });
  const pmuTypeAndCpus = PMU_TYPE * 2 ** 32 + cpus;
  return [metadataVersion, pmuTypeAndCpus, Number(isSnapshot), ...blocks];
}
