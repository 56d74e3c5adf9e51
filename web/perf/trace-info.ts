/** The AUXTRACE_INFO record: what kind of trace the capture holds, and how the hardware was set up. */
import type { Fields } from "./fields.ts";

export type TraceKind = "etm" | "spe" | "intel_pt" | "intel_bts" | "s390_cpumsf" | "hisi_ptt" | "unknown";

/** One CPU's ETMv4 or ETE, as core/coresight/trace_unit.h has it. */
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
}

/** Bits of TRCCONFIGR. */
export const Configr = { TIMESTAMPS: 1 << 11, RETURN_STACK: 1 << 12 } as const;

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
  leastInterval?: number;
  /** Why the trace cannot be decoded, as the end of a sentence. */
  unsupported?: string;
}

/** An AUX_OUTPUT_HW_ID record. */
export interface HardwareId {
  cpu: number;
  value: bigint;
}

const KINDS: TraceKind[] = ["unknown", "intel_pt", "intel_bts", "etm", "spe", "s390_cpumsf", "hisi_ptt"];
const Magic = { ETM3: 0x30303030, ETM4: 0x40404040, ETE: 0x50505050, SPE: 0x10101010 } as const;
const VIRTUAL_COUNTER = 1;

/** Every value is a 64-bit word, of which few use the high half. */
function word(fields: Fields): number {
  return fields.take(8).u32();
}

export function emptyTraceInfo(type: number): TraceInfo {
  return { kind: KINDS[type] ?? "unknown", units: [], models: [], pmuTypes: [] };
}

export function parseMetadata(info: TraceInfo, fields: Fields): void {
  if (info.kind === "etm") parseCoreSight(info, fields);
  if (info.kind === "spe") parseSpe(info, fields);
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
    const [configr, traceId, idr0, idr1, idr2, idr8, , ...rest] = fields.list(() => word(fields), count);
    if (magic === Magic.ETM3) {
      info.unsupported = "it is ETMv3 or PTM trace, and Sightline decodes ETMv4 and ETE";
      continue;
    }
    const devarch = magic === Magic.ETE ? rest.shift() : 0;
    if ((magic !== Magic.ETM4 && magic !== Magic.ETE) || count < 7 || devarch === undefined) {
      throw new RangeError("not a trace unit");
    }
    const dated = rest[0] === VIRTUAL_COUNTER;
    info.units.push({
      cpu,
      sink: 0,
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

function parseSpe(info: TraceInfo, fields: Fields): void {
  // Version 1 is two words, and has neither a version nor models.
  if (fields.remaining <= 16) return void info.pmuTypes.push(word(fields));
  const [, headerWords, pmuType, cpus] = fields.list(() => word(fields), 4);
  info.pmuTypes.push(pmuType);
  fields.skip(8 * (headerWords - 4));
  for (let n = 0; n < cpus; n++) {
    const [magic, cpu] = [word(fields), word(fields)];
    const [midr, ownType, leastInterval = 0] = fields.list(() => word(fields), word(fields));
    if (magic !== Magic.SPE) throw new RangeError("not an SPE instance");
    info.pmuTypes.push(ownType);
    info.leastInterval = Math.max(info.leastInterval ?? 0, leastInterval);
    if (midr) info.models.push({ cpu, midr });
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
