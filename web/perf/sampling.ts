import type { Attribute } from "./events.ts";
import type { TraceInfo } from "./trace-info.ts";

/** How SPE was asked to sample. */
export interface Sampling {
  /** Operations from one sample to the next, if the capture says. */
  interval?: number;
  /** What the hardware was told to keep, in words. */
  filters: string[];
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

export function samplingOf(trace: TraceInfo | undefined, attributes: readonly Attribute[]): Sampling {
  const event =
    trace?.kind === "spe" ? attributes.find(({ type }) => trace.pmuTypes.includes(type)) : undefined;
  if (!trace || !event) return { filters: [] };
  const [types, events, latency, withoutEvents] = event.config;
  const filters = TYPE_FILTERS.filter(([bit]) => (types >> bit) & 1n).map(([, name]) => name);
  if (events & ~RETIRED) filters.push(`operations with the events 0x${events.toString(16)}`);
  if (withoutEvents) filters.push(`operations without the events 0x${withoutEvents.toString(16)}`);
  if (latency & 0xffffn) filters.push(`operations of at least ${latency & 0xffffn} cycles`);
  // The driver raises a period to the CPU's least, which is never under 256.
  const interval = Math.max(event.period ?? 0, trace.leastInterval ?? 0);
  return { interval: interval >= 256 ? interval : undefined, filters };
}
