/** The AUXTRACE_INFO record: what kind of trace the capture holds, and how the hardware was set up. */
import type { Fields } from "../io/fields.ts";

export type TraceKind = "etm" | "spe" | "intel_pt" | "intel_bts" | "s390_cpumsf" | "hisi_ptt" | "unknown";

/** One CPU's trace unit, as core/sources/coresight/trace_unit.h has it. */
export interface TraceUnit {
  cpu: number;
  sink: number;
  traceId: number;
  configr: number;
  idr0: number;
  idr1: number;
  idr2: number;
  idr8: number;
  /** Zero for ETMv4. */
  devarch: number;
  /** Whether its timestamps convert to perf's clock. */
  dated: boolean;
  /** Of ETMv3 and PTM, else zero. For those, `configr` says what ETMv4's would. */
  etmcr: number;
  etmccer: number;
  etmidr: number;
}

/** Bits of TRCCONFIGR. */
export const Configr = {
  BRANCH_BROADCAST: 1 << 3,
  CYCLE_COUNTS: 1 << 4,
  CONTEXT_ID: 1 << 6,
  VMID: (1 << 7) | (1 << 15),
  TIMESTAMPS: 1 << 11,
  RETURN_STACK: 1 << 12,
} as const;

/** Whether a trace unit can trace all of CONTEXTIDR_EL1, and all of CONTEXTIDR_EL2. */
export const tracesContext1 = (idr2: number): boolean => ((idr2 >> 5) & 31) === 4;
export const tracesContext2 = (idr2: number): boolean => ((idr2 >> 10) & 31) >= 4 && ((idr2 >> 29) & 3) !== 0;
export const tracesTimestamps = (idr0: number): boolean => ((idr0 >> 24) & 31) !== 0;
export const tracesCycles = (idr0: number): boolean => (idr0 & 0x80) !== 0;

export interface CpuModel {
  cpu: number;
  midr: number;
}

export interface TraceInfo {
  kind: TraceKind;
  units: TraceUnit[];
  models: CpuModel[];
  /** SPE: the event types of its instances, and the longest of their least intervals. */
  pmuTypes: number[];
  minInterval?: number;
  /** SPE: the CPUs that have it, where the metadata says. */
  samplers: { cpu: number; pmuType: number; minInterval: number }[];
  /** Why the trace cannot be decoded, as the end of a sentence. */
  unsupported?: string;
}

/** An AUX_OUTPUT_HW_ID record. */
export interface HardwareId {
  cpu: number;
  value: bigint;
}

export const KINDS: TraceKind[] = [
  "unknown",
  "intel_pt",
  "intel_bts",
  "etm",
  "spe",
  "s390_cpumsf",
  "hisi_ptt",
];
export const Magic = { ETM3: 0x30303030, ETM4: 0x40404040, ETE: 0x50505050, SPE: 0x10101010 } as const;
const VIRTUAL_COUNTER = 1;
const SIMPLEPERF_SPE_VERSION = 1;
const NO_PMU = 0xffffffff;
const Etmcr = {
  BRANCH_BROADCAST: 1 << 8,
  RETURN_STACK: 1 << 29,
  DATA: 0x10000c,
  CYCLE_COUNTS: 1 << 12,
  CONTEXT_ID: 3 << 14,
  TIMESTAMPS: 1 << 28,
} as const;
const BLANK_UNIT = {
  sink: 0,
  idr0: 0,
  idr1: 0,
  idr2: 0,
  idr8: 0,
  devarch: 0,
  dated: false,
  etmcr: 0,
  etmccer: 0,
  etmidr: 0,
};

/** Every value is a 64-bit word, of which few use the high half. */
function word(fields: Fields): number {
  return fields.take(8).u32();
}

export function emptyTraceInfo(type: number): TraceInfo {
  return { kind: KINDS[type] ?? "unknown", units: [], models: [], pmuTypes: [], samplers: [] };
}

export function parseMetadata(info: TraceInfo, fields: Fields): void {
  if (info.kind === "etm") parseCoreSight(info, fields);
  if (info.kind === "spe") parseSpe(info, fields);
}

const isPtm = (etmidr: number): boolean => ((etmidr >> 8) & 15) === 3;

function addEtm3(info: TraceInfo, cpu: number, [etmcr, traceId, etmccer, etmidr]: number[]): void {
  if (!etmidr) throw new RangeError("not a trace unit");
  if (!isPtm(etmidr) && etmcr & Etmcr.DATA)
    info.unsupported = "it is ETMv3 with data trace, and Sightline decodes instruction trace alone";
  const configr =
    (etmcr & Etmcr.CYCLE_COUNTS && Configr.CYCLE_COUNTS) |
    (etmcr & Etmcr.TIMESTAMPS && Configr.TIMESTAMPS) |
    ((etmcr & Etmcr.CONTEXT_ID) === Etmcr.CONTEXT_ID ? Configr.CONTEXT_ID : 0);
  info.units.push({ ...BLANK_UNIT, cpu, traceId: traceId & 0x7f, configr, etmcr, etmccer, etmidr });
}

/** With the bits of ETMv3 and PTM that OpenCSD alone acts on, and `configr` therefore lacks. */
export const optionsOf = ({ configr, etmcr }: TraceUnit): number =>
  configr |
  (etmcr & Etmcr.RETURN_STACK && Configr.RETURN_STACK) |
  (etmcr & Etmcr.BRANCH_BROADCAST && Configr.BRANCH_BROADCAST);

/** Such as "ETE", "ETMv4.2" or "PTM 1.1". */
export function protocolOf({
  devarch,
  idr1,
  etmidr,
}: Pick<TraceUnit, "devarch" | "idr1" | "etmidr">): string {
  if (etmidr) return `${isPtm(etmidr) ? "PTM 1" : "ETMv3"}.${(etmidr >> 4) & 15}`;
  return devarch ? "ETE" : `ETMv4.${(idr1 >> 4) & 15}`;
}

function parseCoreSight(info: TraceInfo, fields: Fields): void {
  const [version, cpus] = fields.list(() => word(fields), 3);
  if (version > 2) {
    info.unsupported = `its CoreSight metadata has version ${version}, and Sightline knows 0 to 2`;
    return;
  }
  for (let n = 0; n < cpus; n++) {
    const [magic, cpu] = [word(fields), word(fields)];
    const count = version > 0 ? word(fields) : magic === Magic.ETM3 ? 4 : 7;
    const registers = fields.list(() => word(fields), count);
    if (magic === Magic.ETM3) {
      addEtm3(info, cpu, registers);
      continue;
    }
    const [configr, traceId, idr0, idr1, idr2, idr8, , ...rest] = registers;
    const devarch = magic === Magic.ETE ? rest.shift() : 0;
    if ((magic !== Magic.ETM4 && magic !== Magic.ETE) || count < 7 || devarch === undefined) {
      throw new RangeError("not a trace unit");
    }
    const dated = rest[0] === VIRTUAL_COUNTER;
    info.units.push({
      ...BLANK_UNIT,
      cpu,
      traceId: traceId & 0x7f,
      configr,
      idr0,
      idr1,
      idr2,
      idr8,
      devarch,
      dated,
    });
  }
}

function addSpeCpu(info: TraceInfo, cpu: number, midr: number, pmuType: number, minInterval: number): void {
  if (midr) info.models.push({ cpu, midr });
  if (pmuType === NO_PMU) return;
  info.pmuTypes.push(pmuType);
  info.minInterval = Math.max(info.minInterval ?? 0, minInterval);
  info.samplers.push({ cpu, pmuType, minInterval });
}

/** The layout is that of `AuxTraceInfoRecord` for SPE, in simpleperf's record.h. */
function parseSimpleperfSpe(info: TraceInfo, fields: Fields): void {
  const [cpus, pmuType] = [fields.u32(), fields.u32()];
  info.pmuTypes.push(pmuType);
  // Whether it was a snapshot.
  fields.skip(8);
  for (let n = 0; n < cpus; n++) {
    const [, cpu, midr, hasSpe, minInterval] = fields.list(() => word(fields), 5);
    addSpeCpu(info, cpu, midr, hasSpe ? pmuType : NO_PMU, minInterval);
  }
}

function parseSpe(info: TraceInfo, fields: Fields): void {
  // perf's first form is two words, and has neither a version nor models. Its next has the version 2.
  if (fields.remaining <= 16) return void info.pmuTypes.push(word(fields));
  if (word(fields) === SIMPLEPERF_SPE_VERSION) return parseSimpleperfSpe(info, fields);
  const [headerWords, pmuType, cpus] = fields.list(() => word(fields), 3);
  info.pmuTypes.push(pmuType);
  fields.skip(8 * (headerWords - 4));
  for (let n = 0; n < cpus; n++) {
    const [magic, cpu] = [word(fields), word(fields)];
    const [midr, ownType, minInterval = 0] = fields.list(() => word(fields), word(fields));
    if (magic !== Magic.SPE) throw new RangeError("not an SPE instance");
    addSpeCpu(info, cpu, midr, ownType, minInterval);
  }
}

/** A kernel that reports trace IDs leaves none of the metadata's valid. Sinks are numbered from 0. */
export function applyHardwareIds(info: TraceInfo, ids: HardwareId[]): void {
  if (info.kind !== "etm" || !ids.length) return;
  const described = new Map(info.units.map((unit) => [unit.cpu, unit]));
  const sinks = new Map<number, number>();
  const units = new Map<string, TraceUnit>();
  for (const { cpu, value } of ids) {
    const [major, minor] = [Number(value >> 60n), Number((value >> 56n) & 15n)];
    if (major !== 0) {
      info.unsupported = `its trace IDs have version ${major}.${minor}, and Sightline knows 0.x`;
      return;
    }
    const unit = described.get(cpu);
    if (!unit) continue;
    const name = minor === 0 ? 0 : Number(BigInt.asUintN(32, value >> 8n));
    const sink = sinks.get(name) ?? sinks.size;
    sinks.set(name, sink);
    const traceId = Number(value & 0xffn);
    units.set(`${cpu} ${sink} ${traceId}`, { ...unit, sink, traceId });
  }
  const named = new Set([...units.values()].map(({ cpu }) => cpu));
  const silent = info.units.filter(({ cpu }) => !named.has(cpu)).map((unit) => ({ ...unit, traceId: 0 }));
  info.units = [...units.values(), ...silent];
}
