/** The CPUs that traced or sampled, and how each was set up. */
import { getOrAdd } from "../../base/collections.ts";
import { formatCount, formatList } from "../../base/format.ts";
import { cpuModelName } from "../../perf/cpu-names.ts";
import type { Recording } from "../../perf/recording.ts";
import { RAW } from "../../perf/segments.ts";
import {
  Configr,
  optionsOf,
  protocolOf,
  tracesContext1,
  tracesContext2,
  type TraceUnit,
} from "../../perf/trace-info.ts";

export interface CpuRow {
  cpu: number;
  model?: string;
  node?: number;
  /** Such as "ETE", or the name of an SPE instance. */
  unit: string;
  /** Sinks are numbered in the order in which the capture names them. */
  sink?: number | "own";
  traceId?: number;
}

export interface Topology {
  cpus: CpuRow[];
  /** In words, for the CPUs that have it. */
  setups: { cpus: number[]; text: string }[];
}

const nameOf = (midr: number | undefined): string | undefined =>
  midr ? (cpuModelName(midr) ?? `MIDR 0x${midr.toString(16)}`) : undefined;

function threadsOf({ configr, idr2, etmidr }: TraceUnit): string {
  if (configr & Configr.VMID) return "The thread is traced from CONTEXTIDR_EL2.";
  if (configr & Configr.CONTEXT_ID) return `The thread is traced from CONTEXTIDR${etmidr ? "" : "_EL1"}.`;
  if (etmidr) return "Thread IDs are off.";
  return tracesContext1(idr2) || tracesContext2(idr2)
    ? "Thread IDs were not asked for."
    : "It cannot trace thread IDs.";
}

function describeUnit(unit: TraceUnit): string {
  const options = [
    [Configr.TIMESTAMPS, unit.dated ? "timestamps on perf's clock" : "timestamps"],
    [Configr.CYCLE_COUNTS, "cycle counts"],
    [Configr.RETURN_STACK, "return stack"],
    [Configr.BRANCH_BROADCAST, "branch broadcast"],
  ] as const;
  const [on, off] = [true, false].map((state) =>
    options
      .filter(([bit]) => !!(optionsOf(unit) & bit) === state)
      .map(([, name]) => name)
      .join(", "),
  );
  return [
    `${protocolOf(unit)}${unit.idr8 ? ", speculative" : ""}.`,
    on && `On: ${on}.`,
    off && `Off: ${off}.`,
    threadsOf(unit),
  ]
    .filter(Boolean)
    .join(" ");
}

type Described = CpuRow & { setup: string };

function tracers({ trace, machine, segments }: Recording): Described[] {
  const units = trace?.units.toSorted((a, b) => a.cpu - b.cpu) ?? [];
  const isRaw = segments.length > 0 && segments.every(({ sink }) => sink === RAW);
  // perf names the first CPU's model only. Cores of another model have other ID registers.
  const isLikeFirst = (unit: TraceUnit): boolean =>
    units[0].cpu === 0 &&
    (["idr0", "idr1", "idr2", "etmidr"] as const).every((name) => unit[name] === units[0][name]);
  return units.map((unit) => ({
    cpu: unit.cpu,
    model: isLikeFirst(unit) ? nameOf(Number(machine.cpuId)) : undefined,
    unit: protocolOf(unit),
    sink: isRaw ? "own" : unit.traceId ? unit.sink : undefined,
    traceId: unit.traceId || undefined,
    setup: describeUnit(unit),
  }));
}

function samplers({ trace, topology, sampling, segments }: Recording): Described[] {
  if (trace?.kind !== "spe") return [];
  const midrs = new Map(trace.models.map(({ cpu, midr }) => [cpu, midr]));
  const seen = [...new Set(segments.map(({ cpu }) => cpu))].filter((cpu) => cpu >= 0).sort((a, b) => a - b);
  const all = trace.samplers.length
    ? trace.samplers
    : seen.map((cpu) => ({ cpu, pmuType: trace.pmuTypes[0], minInterval: 0 }));
  return all.map(({ cpu, pmuType, minInterval }) => {
    const unit = topology.pmuNames.get(pmuType) ?? `SPE of type ${pmuType}`;
    const setup = [
      `${unit}.`,
      sampling.interval && `It samples one operation in ${formatCount(sampling.interval)}.`,
      minInterval && `Its least interval is ${formatCount(minInterval)}.`,
      `It keeps ${formatList(sampling.filters, 8) || "operations of every kind"}.`,
    ];
    return {
      cpu,
      model: nameOf(midrs.get(cpu) ?? midrs.get(-1)),
      unit,
      setup: setup.filter(Boolean).join(" "),
    };
  });
}

export function topologyOf(recording: Recording): Topology {
  const setups = new Map<string, number[]>();
  const cpus = [...tracers(recording), ...samplers(recording)].map(({ setup, ...row }) => {
    getOrAdd(setups, setup, () => []).push(row.cpu);
    return { ...row, node: recording.topology.cpuNodes.get(row.cpu) };
  });
  return { cpus, setups: Array.from(setups, ([text, own]) => ({ cpus: own, text })) };
}
