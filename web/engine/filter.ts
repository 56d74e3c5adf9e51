import type { Interval } from "../base/interval.ts";
import { toColumns } from "../core/columns.ts";
import { type EventFilter, EVENTS, type Level, LEVELS, type Trait, TRAITS } from "../core/enums.ts";
import type { Selection } from "../core/module.ts";

/** The filters that only SPE samples have. */
export interface SampleFilter {
  ops?: readonly Trait[];
  levels?: readonly Level[];
  /** A sample must have all of these. */
  events?: readonly EventFilter[];
  /** In cycles. */
  minLatency?: number;
  /** Of data. */
  addresses?: readonly Interval[];
  /** The link-time addresses of instructions. */
  code?: readonly Interval[];
  /** The names of variables, and of the mappings that data lies in. */
  data?: readonly string[];
  mappings?: readonly string[];
}

/** What a query counts: what passes every filter, by any item of its list. An absent or empty list lets all through. */
export interface Filter extends SampleFilter {
  /** The event whose ordinary samples are counted, in place of the trace or of the first event. */
  sampled?: string;
  cpus?: readonly number[];
  pids?: readonly number[];
  tids?: readonly number[];
  /** Nanoseconds on perf's clock. */
  times?: readonly Interval[];
  /** For instruction trace without time: positions on the timeline's axis. */
  instructions?: Interval<number>;
  /** Exception levels. */
  els?: readonly number[];
  /** Here an empty list lets nothing through, as a search that matches nothing does. */
  functions?: readonly string[];
  binaries?: readonly string[];
}

/** Offsets or variables of one image. */
export interface ImageRange extends Interval {
  image: number;
}

/** A filter whose names have been looked up. */
export interface ResolvedFilter extends Filter {
  functionIds?: readonly number[];
  codeRanges?: readonly ImageRange[];
  objects?: readonly ImageRange[];
}

/** One CPU's instructions in one span of a piece, counted from the span's start. */
export interface InstructionWindow extends Interval<number> {
  span: number;
  cpu: number;
}

const NO_FUNCTION = 0xffffffff;

export function filtersSamples({
  ops,
  levels,
  events,
  minLatency,
  addresses,
  code,
  data,
  mappings,
}: SampleFilter): boolean {
  return !!minLatency || [ops, levels, events, addresses, code, data, mappings].some((list) => list?.length);
}

/** Whether it asks of each instruction or sample what no piece's header can answer. */
export function looksInside(filter: ResolvedFilter): boolean {
  return !!filter.functionIds || !!filter.els?.length || filtersSamples(filter);
}

export function selectsAll(filter: ResolvedFilter): boolean {
  const { cpus, pids, tids, times, instructions } = filter;
  return ![cpus, pids, tids, times].some((list) => list?.length) && !instructions && !looksInside(filter);
}

const maskOf = (bits: readonly number[] = []): number => bits.reduce((mask, bit) => mask | (1 << bit), 0);

export function toSelection(filter: ResolvedFilter, windows: readonly InstructionWindow[]): Selection {
  const samples = {
    traits: maskOf(filter.ops?.map((name) => TRAITS.indexOf(name))),
    levels: maskOf(filter.levels?.map((name) => LEVELS.indexOf(name))),
    events: BigInt(maskOf(filter.events?.flatMap((name) => (name === "speculative" ? [] : EVENTS[name])))),
    speculative: filter.events?.includes("speculative") ?? false,
    minLatency: filter.minLatency ?? 0,
    addresses: toColumns(filter.addresses ?? [], "from", "until"),
    code: toColumns(filter.codeRanges ?? [], "image", "from", "until"),
    objects: toColumns(filter.objects ?? [], "image", "from", "until"),
  };
  return {
    cpus: filter.cpus ?? [],
    pids: filter.pids ?? [],
    tids: filter.tids ?? [],
    times: toColumns(filter.times ?? [], "from", "until"),
    functions: filter.functionIds ? [...filter.functionIds, NO_FUNCTION].sort((a, b) => a - b) : [],
    exceptionLevels: maskOf(filter.els),
    samples: filtersSamples(filter) ? samples : undefined,
    byInstructions: filter.instructions !== undefined,
    windows: toColumns(windows, "span", "cpu", "from", "until"),
  };
}
