import { plural } from "../base/format.ts";
import { cpuModelName } from "../perf/cpu-names.ts";
import type { Machine } from "../perf/features.ts";
import type { Finding } from "../perf/finding.ts";
import type { Recording } from "../perf/recording.ts";
import { protocolOf, type TraceKind } from "../perf/trace-info.ts";

/** What a capture holds, as far as its container says. */
export interface CaptureInfo {
  name: string;
  size: number;
  /** Tells captures apart, whatever their names. */
  fingerprint: string;
  form: Recording["form"];
  trace: TraceKind | null;
  /** Such as "ETE" or "ETMv4.2". */
  traceName?: string;
  traceBytes: number;
  /** Whether there is trace that Sightline decodes. */
  decodable: boolean;
  /** The events that have ordinary samples. */
  sampled: { name: string; samples: number }[];
  /** SPE: operations from one sample to the next, if the capture says. */
  interval?: number;
  machine: Machine;
  records: Record<string, number>;
  findings: Finding[];
}

/** `plain` stands for ordinary samples. */
export type CaptureKind = "etm" | "spe" | "plain";

/** What the capture shows, with the event that is `sampled`. */
export function kindShown(info: CaptureInfo, sampled?: string): CaptureKind | undefined {
  if (info.decodable && sampled === undefined) return info.trace === "spe" ? "spe" : "etm";
  return info.sampled.length ? "plain" : undefined;
}

function traceNameOf({ trace }: Recording): string | undefined {
  if (trace?.kind === "spe") return "SPE";
  const names = trace?.units.map(protocolOf);
  return [...new Set(names)].join(", ") || undefined;
}

export function describeCapture(
  name: string,
  fingerprint: string,
  recording: Recording,
  findings: Finding[],
): CaptureInfo {
  const { size, form, trace, traceBytes, segments, machine, records } = recording;
  const decodable = segments.length > 0;
  return {
    name,
    size,
    fingerprint,
    form,
    trace: trace?.kind ?? null,
    traceName: traceNameOf(recording),
    traceBytes,
    decodable,
    sampled: recording.sampled.map(({ name, samples }) => ({ name, samples })),
    interval: recording.sampling.interval,
    machine,
    records,
    findings,
  };
}

/** Labelled facts for people. Those that the capture does not give have no value. */
export function describeMachine(machine: Machine): [label: string, value: string | undefined][] {
  const { host, architecture, cpus, cpuName, cpuId, kernel, perfVersion, command, events, android } = machine;
  const model = cpuName?.trim() || cpuModelName(Number(cpuId)) || cpuId;
  return [
    ["Machine", [host, android, architecture, cpus && plural(cpus, "CPU"), model].filter(Boolean).join(", ")],
    [
      "Software",
      [kernel && `Linux ${kernel}`, perfVersion && `${android ? "simpleperf" : "perf"} ${perfVersion}`]
        .filter(Boolean)
        .join(", "),
    ],
    ["From", machine.importedFrom && `a ${machine.importedFrom}`],
    ["Command", command?.join(" ")],
    ["Events", events?.join(", ")],
  ];
}
