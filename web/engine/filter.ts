// A filter says which part of a capture is counted: which CPUs, threads, times, functions and kinds of
// sample. This file has its type, and turns it into the `Selection` that the decoders in our C++ core apply
// to each piece, the few megabytes of trace that one worker decodes. An image is a mapped binary or anonymous
// region.

import type { Interval } from "../base/interval.ts";
import { toColumns } from "../core/columns.ts";
import {
  type EventFilter,
  EVENTS,
  type MemoryLevel,
  MEMORY_LEVELS,
  type Trait,
  TRAITS,
} from "../core/enums.ts";
import type { Selection } from "../core/module.ts";

/**
 * The filters on the fields of single samples. Ordinary samples have some of these fields, and SPE has all.
 */
export interface SampleFilter {
  /** Kinds of operation, such as loads or branches. */
  ops?: readonly Trait[];
  levels?: readonly MemoryLevel[];
  /** Unlike the other lists, a sample must have all of these events. */
  events?: readonly EventFilter[];
  /** The least total latency, in cycles. */
  minLatency?: number;
  /** Ranges of the virtual addresses of data. */
  addresses?: readonly Interval[];
  /** Ranges of the link-time addresses of instructions. */
  code?: readonly Interval[];
  /** The names of variables, and of the mappings that data lies in. */
  data?: readonly string[];
  mappings?: readonly string[];
}

/**
 * An instruction or sample is counted if it matches an item of each list. A list that is absent or empty lets
 * everything through, except for `functions`.
 */
export interface Filter extends SampleFilter {
  /**
   * The name of the event whose PERF_RECORD_SAMPLEs are counted. Without it, the trace is counted or, if the
   * capture has no trace, the samples of its first event.
   */
  sampled?: string;
  cpus?: readonly number[];
  pids?: readonly number[];
  tids?: readonly number[];
  /** The command names of threads. A thread is known by the last name that it had. */
  comms?: readonly string[];
  /** Ranges of time, in nanoseconds on perf's clock. */
  times?: readonly Interval[];
  /** For trace without timestamps, a range of instructions, which are numbered through the whole trace. */
  instructions?: Interval<number>;
  /** Exception levels. */
  els?: readonly number[];
  /** The names of functions. An empty list lets nothing through, like a search that matches nothing. */
  functions?: readonly string[];
  binaries?: readonly string[];
}

/** A range of file offsets, or of the indexes of variables, in one binary. */
export interface ImageRange extends Interval {
  image: number;
}

/**
 * A filter whose names of commands, functions, binaries, variables and mappings have been looked up. Its
 * `tids` are narrowed to the threads of its `comms`.
 */
export interface ResolvedFilter extends Filter {
  functionIds?: readonly number[];
  /** The file offsets of the addresses in `code`. */
  codeRanges?: readonly ImageRange[];
  /** The variables that `data` and `mappings` select, by their indexes in their images. */
  objects?: readonly ImageRange[];
}

/**
 * A range of one CPU's instructions in one span (the part of an AUX record's trace that lies in a piece),
 * counted from the start of the span. `span` is its index in the piece.
 */
export interface InstructionWindow extends Interval<number> {
  span: number;
  cpu: number;
}

/** No function has this ID. It is added to a list of functions, as the core takes an empty list for all. */
const NO_FUNCTION = 0xffffffff;

/** Whether the filter uses any field of single samples. */
export function filtersSamples(filter: SampleFilter): boolean {
  const { ops, levels, events, minLatency, addresses, code, data, mappings } = filter;
  return (
    Boolean(minLatency) || [ops, levels, events, addresses, code, data, mappings].some((list) => list?.length)
  );
}

/** Whether the filter needs more of an instruction or sample than its CPU, thread and time. */
export function needsDecodingToApply(filter: ResolvedFilter): boolean {
  return !!filter.functionIds || !!filter.els?.length || filtersSamples(filter);
}

export function selectsAll(filter: ResolvedFilter): boolean {
  const { cpus, pids, tids, comms, times, instructions } = filter;
  return (
    ![cpus, pids, tids, comms, times].some((list) => list?.length) &&
    !instructions &&
    !needsDecodingToApply(filter)
  );
}

function maskOf(bitNumbers: readonly number[] = []): number {
  return bitNumbers.reduce((mask, bit) => mask | (1 << bit), 0);
}

function toSampleSelection(filter: ResolvedFilter): Selection["samples"] {
  // "speculative" has no bit in the events packet. It selects the samples that lack the bit for "retired".
  const eventBits = filter.events?.flatMap((name) => (name === "speculative" ? [] : EVENTS[name]));
  return {
    traits: maskOf(filter.ops?.map((name) => TRAITS.indexOf(name))),
    levels: maskOf(filter.levels?.map((name) => MEMORY_LEVELS.indexOf(name))),
    events: BigInt(maskOf(eventBits)),
    speculative: filter.events?.includes("speculative") ?? false,
    minLatency: filter.minLatency ?? 0,
    addresses: toColumns(filter.addresses ?? [], "from", "until"),
    code: toColumns(filter.codeRanges ?? [], "image", "from", "until"),
    objects: toColumns(filter.objects ?? [], "image", "from", "until"),
  };
}

/** `windows` are the filter's `instructions`, translated for the piece that is to be decoded. */
export function toSelection(filter: ResolvedFilter, windows: readonly InstructionWindow[]): Selection {
  return {
    cpus: filter.cpus ?? [],
    pids: filter.pids ?? [],
    tids: filter.tids ?? [],
    times: toColumns(filter.times ?? [], "from", "until"),
    functions: filter.functionIds ? [...filter.functionIds, NO_FUNCTION].sort((a, b) => a - b) : [],
    exceptionLevels: maskOf(filter.els),
    samples: filtersSamples(filter) ? toSampleSelection(filter) : undefined,
    byInstructions: filter.instructions !== undefined,
    windows: toColumns(windows, "span", "cpu", "from", "until"),
  };
}
