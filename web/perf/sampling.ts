import type { Attribute } from "./events.ts";
import type { TraceInfo } from "./trace-info.ts";

/** How SPE was asked to sample. */
export interface Sampling {
  /** Operations from one sample to the next, if the capture says. */
  interval?: number;
  /** What the hardware was told to keep, in words. */
  filters: string[];
  /** Whether it was asked to sample at a fixed interval, without jitter. */
  isPeriodic?: boolean;
}

/** Bits of `config`, as the driver publishes them. */
const TYPE_FILTERS: [bit: bigint, name: string][] = [
  [32n, "branches"],
  [33n, "loads"],
  [34n, "stores"],
  [35n, "SIMD operations"],
  [36n, "floating-point operations"],
];
/** perf asks for retired operations alone by default, which is no bias. */
const RETIRED = 2n;

const JITTER = 1n << 16n;
/** PMSIRR_EL1.INTERVAL has no low eight bits. */
const INTERVAL_STEP = 256;

/** Until Linux 6.17 the driver raised a short period to the least that the CPU recommends. */
function raisesShortPeriods(kernel: string | undefined): boolean | undefined {
  const version = /^(\d+)\.(\d+)/.exec(kernel ?? "");
  if (!version) return undefined;
  const [major, minor] = [Number(version[1]), Number(version[2])];
  return major < 6 || (major === 6 && minor < 17);
}

/** What the driver has made of the period that was asked for. */
function intervalOf(period = 0, minInterval = 0, kernel?: string): number | undefined {
  if (!period) return minInterval || undefined;
  const asAsked = Math.max(INTERVAL_STEP, period - (period % INTERVAL_STEP));
  if (period >= Math.max(minInterval, INTERVAL_STEP)) return asAsked;
  const isRaised = raisesShortPeriods(kernel);
  if (isRaised === undefined) return undefined;
  return isRaised ? minInterval || undefined : asAsked;
}

export function samplingOf(
  trace: TraceInfo | undefined,
  attributes: readonly Attribute[],
  kernel?: string,
): Sampling {
  const event =
    trace?.kind === "spe" ? attributes.find(({ type }) => trace.pmuTypes.includes(type)) : undefined;
  if (!trace || !event) return { filters: [] };
  const [types, events, latency, withoutEvents] = event.config;
  const filters = TYPE_FILTERS.filter(([bit]) => (types >> bit) & 1n).map(([, name]) => name);
  if (events & ~RETIRED) filters.push(`operations with the events 0x${events.toString(16)}`);
  if (withoutEvents) filters.push(`operations without the events 0x${withoutEvents.toString(16)}`);
  if (latency & 0xffffn) filters.push(`operations of at least ${latency & 0xffffn} cycles`);
  const interval = intervalOf(event.period, trace.minInterval, kernel);
  return { interval, filters, isPeriodic: !(types & JITTER) };
}
