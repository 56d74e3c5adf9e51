import type { Integer } from "../bytes.ts";
import { upTo } from "../lists.ts";
import { PMU_TYPE } from "../perf/records.ts";
import type { PidField } from "./packets.ts";

/** A machine's CoreSight hardware, and how its kernel and perf set it up. */
export interface System {
  cpus: number;
  /** `ete` has a TRBE for each CPU and raw trace; `etm4` has ETRs that CPUs can share, and frames. */
  tracer: "ete" | "etm4";
  cpusPerSink: number;
  /** Of the AUXTRACE_INFO record. */
  metadataVersion: 0 | 1 | 2;
  /** With `none` the kernel sends no HW_ID records, and trace IDs are 0x10 + 2 * cpu. */
  hwIdVersion: "0.0" | "0.1" | "none";
  pidIn: PidField;
  /** `often` is after each slice, `sync` only at syncs and system calls, `zero` enabled but always 0. */
  timestamps: "often" | "sync" | "zero" | "none";
  nsPerTick: number;
  /** Only sets the configuration bit. The packets are the caller's to write. */
  cycleCounts?: boolean;
}

export const DEFAULT_SYSTEM: System = {
  cpus: 1,
  tracer: "ete",
  cpusPerSink: 1,
  metadataVersion: 2,
  hwIdVersion: "0.1",
  pidIn: "vmid",
  timestamps: "often",
  nsPerTick: 1,
};

/** `registers` are TRCIDR0, 1, 2 and 8, TRCAUTHSTATUS and, for ETE, TRCDEVARCH. */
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

const TRCCONFIGR = { vmid: 0x8080, cid: 0x40, none: 0, timestamps: 0x800, cycleCounts: 0x10 };
const TIMESTAMP_FROM_VIRTUAL_COUNTER = 1;
const FIRST_RESERVED_ID = 0x70;

const legacyId = (cpu: number) => 0x10 + 2 * cpu;

export const sinkOf = (system: System, cpu: number): number => Math.floor(cpu / system.cpusPerSink);

export function traceIdOf(system: System, cpu: number): number {
  if (system.hwIdVersion === "none") return legacyId(cpu);
  if (system.hwIdVersion === "0.0") return system.cpus - cpu;
  // As Linux allots them in a sink: the legacy ID while that is valid, else the lowest free one.
  const taken: number[] = [];
  for (let other = cpu - (cpu % system.cpusPerSink); other <= cpu; other++) {
    let id = legacyId(other) < FIRST_RESERVED_ID ? legacyId(other) : 1;
    while (taken.includes(id)) id++;
    taken.push(id);
  }
  return taken[taken.length - 1];
}

/** The words of the AUXTRACE_INFO record. */
export function etmMetadata(system: System, snapshot = false): Integer[] {
  const { metadataVersion, cpus } = system;
  const { magic, registers } = TRACERS[system.tracer];
  const config =
    TRCCONFIGR[system.pidIn] |
    (system.cycleCounts ? TRCCONFIGR.cycleCounts : 0) |
    (system.timestamps === "none" ? 0 : TRCCONFIGR.timestamps);
  const blocks = upTo(cpus).flatMap((cpu) => {
    const values = [config, legacyId(cpu) % FIRST_RESERVED_ID, ...registers];
    if (metadataVersion >= 2) values.push(TIMESTAMP_FROM_VIRTUAL_COUNTER);
    return [magic, cpu, ...(metadataVersion >= 1 ? [values.length] : []), ...values];
  });
  return [metadataVersion, PMU_TYPE * 2 ** 32 + cpus, Number(snapshot), ...blocks];
}
