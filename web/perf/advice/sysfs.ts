/** What the kernel publishes about SPE and CoreSight. */
import { compare } from "../../base/collections.ts";
import { parsesWhole } from "../../io/fields.ts";
import { parseCpuList } from "../cpu-list.ts";
import { protocolOf } from "../trace-info.ts";

/** A tree such as /sys. What cannot be read is absent. */
export interface Tree {
  read(path: string): string | undefined;
  list(path: string): string[] | undefined;
  /** The name of what a link points at. */
  target(path: string): string | undefined;
}

export interface SpeInstance {
  name: string;
  cpus: number[];
  minInterval?: number;
}

export interface Tracer {
  cpu: number;
  protocol?: string;
  /** Absent for ETMv3 and PTM, and where they cannot be read. */
  idr0?: number;
  idr2?: number;
  isEtm3: boolean;
  /** Whether its timestamps are known to be the virtual counter's. */
  dated: boolean;
  /** Those that it reaches. Empty where the kernel does not show the connections. */
  sinks: string[];
}

export interface Published {
  spe: SpeInstance[];
  coresight?: { terms: Map<string, string>; tracers: Tracer[]; sinks: string[] };
  /** What the firmware describes, whether or not a driver has taken it. */
  described: { spe: boolean; coresight: boolean };
  cpus: number[];
  /** The models of those whose MIDR_EL1 can be read. */
  midrs: number[];
  kpti: boolean;
  kernel?: [major: number, minor: number];
  paranoid?: number;
  isPrivileged: boolean;
}

export const PMUS = "bus/event_source/devices";
const DEVICES = "bus/coresight/devices";
const [CAP_SYS_ADMIN, CAP_PERFMON] = [21n, 38n];

function numberAt(tree: Tree, path: string): number | undefined {
  const value = Number(tree.read(path)?.trim() || NaN);
  return Number.isSafeInteger(value) ? value : undefined;
}

function cpusAt(tree: Tree, path: string): number[] {
  let cpus: number[] = [];
  parsesWhole(() => (cpus = parseCpuList(tree.read(path) ?? "")));
  return cpus;
}

/** Such as "config:4-7". */
export function widthOf(format: string): number {
  return [...format.replace(/^.*:/, "").matchAll(/(\d{1,2})(?:-(\d{1,2}))?/g)].reduce(
    (bits, [, low, high = low]) => Math.min(32, bits + Math.max(0, Number(high) - Number(low) + 1)),
    0,
  );
}

function sinksFrom(sys: Tree, source: string | undefined, sinks: string[]): string[] {
  const reached = new Set(source ? [source] : []);
  for (const device of reached) {
    const folder = `${DEVICES}/${device}/connections`;
    for (const port of sys.list(folder)?.filter((name) => name.startsWith("out:")) ?? [])
      reached.add(sys.target(`${folder}/${port}`) ?? device);
  }
  return sinks.filter((sink) => reached.has(sink));
}

function readTracer(sys: Tree, cpu: number, sinks: string[]): Tracer {
  const folder = `${PMUS}/cs_etm/cpu${cpu}`;
  const [idr0, idr1, idr2, devarch = 0, etmidr = 0] = [
    "trcidr/trcidr0",
    "trcidr/trcidr1",
    "trcidr/trcidr2",
    "mgmt/trcdevarch",
    "mgmt/etmidr",
  ].map((name) => numberAt(sys, `${folder}/${name}`));
  const isEte = ((devarch >> 12) & 15) >= 5;
  const own = `trbe${cpu}`;
  return {
    cpu,
    protocol:
      idr1 || etmidr || isEte ? protocolOf({ idr1: idr1 ?? 0, etmidr, devarch: Number(isEte) }) : undefined,
    idr0,
    idr2,
    isEtm3: etmidr !== 0,
    dated: numberAt(sys, `${folder}/ts_source`) === 1,
    sinks: sinks.includes(own) ? [own] : sinksFrom(sys, sys.target(folder), sinks),
  };
}

function readCoreSight(sys: Tree): Published["coresight"] {
  const folder = `${PMUS}/cs_etm`;
  const entries = sys.list(folder);
  if (!entries) return undefined;
  // A TRBE is not among the sinks that can be named.
  const own = sys.list(DEVICES)?.filter((name) => /^(trbe|tmc_et[rf]|etb)\d+$/.test(name)) ?? [];
  const sinks = [...new Set([...(sys.list(`${folder}/sinks`) ?? []), ...own])].sort(compare);
  const terms = sys.list(`${folder}/format`) ?? [];
  return {
    terms: new Map(terms.map((name) => [name, sys.read(`${folder}/format/${name}`)?.trim() ?? ""])),
    tracers: entries
      .flatMap((name) => (/^cpu\d{1,5}$/.test(name) ? [Number(name.slice(3))] : []))
      .sort((a, b) => a - b)
      .map((cpu) => readTracer(sys, cpu, sinks)),
    sinks,
  };
}

export function readPublished(sys: Tree, proc: Tree): Published {
  const devices = ["platform", "amba", "acpi"].flatMap((bus) => sys.list(`bus/${bus}/devices`) ?? []);
  const release = /^(\d+)\.(\d+)/.exec(proc.read("sys/kernel/osrelease") ?? "");
  const capabilities = BigInt(`0x${/^CapEff:\s*([\da-f]+)/m.exec(proc.read("self/status") ?? "")?.[1] ?? 0}`);
  const cpus = cpusAt(sys, "devices/system/cpu/online");
  return {
    spe: (sys.list(PMUS) ?? [])
      .filter((name) => /^arm_spe(_\d+)?$/.test(name))
      .sort((a, b) => a.length - b.length || compare(a, b))
      .map((name) => ({
        name,
        cpus: cpusAt(sys, `${PMUS}/${name}/cpumask`),
        minInterval: numberAt(sys, `${PMUS}/${name}/caps/min_interval`),
      })),
    coresight: readCoreSight(sys),
    described: {
      spe: devices.some((name) => /(^|[^a-z])spe([^a-z]|$)/.test(name)),
      coresight: devices.some((name) => /(^|[^a-z])(etm|ete|ptm|trbe)([^a-z]|$)|^ARMHC500/.test(name)),
    },
    cpus,
    midrs: cpus.flatMap(
      (cpu) => numberAt(sys, `devices/system/cpu/cpu${cpu}/regs/identification/midr_el1`) ?? [],
    ),
    kpti:
      /PTI/.test(sys.read("devices/system/cpu/vulnerabilities/meltdown") ?? "") ||
      /(^|\s)kpti=(1|on|y)/.test(proc.read("cmdline") ?? ""),
    kernel: release ? [Number(release[1]), Number(release[2])] : undefined,
    paranoid: numberAt(proc, "sys/kernel/perf_event_paranoid"),
    isPrivileged: (capabilities & ((1n << CAP_SYS_ADMIN) | (1n << CAP_PERFMON))) !== 0n,
  };
}
