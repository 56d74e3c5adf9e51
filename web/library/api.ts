// The public interface of Sightline as a library, in Node and in a browser. Later versions stay compatible
// with all that is declared here. Addresses are bigints, and so are times, which are nanoseconds on perf's
// clock. What a capture does not say is absent.

import type { DiffKey, ExportFormat, Level, Operation, ReportKey } from "./names.ts";

export type { DiffKey, ExportFormat, Level, Operation, ReportKey };

/** A file or a folder. In Node a string is a path, and in a browser it is a URL. */
export type Input = string | URL | Blob | Uint8Array | ArrayBuffer;

/** How a caller follows and stops a long job. A job that is stopped throws the signal's reason. */
export interface Control {
  signal?: AbortSignal;
  /** `share` goes from 0 to 1. */
  onProgress?: (share: number) => void;
}

export interface OpenOptions extends Control {
  /** Binaries, folders of them, archives, and lists of symbols. */
  symbols?: readonly Input[];
  /**
   * The number of workers. By default there is one for each CPU core, up to 16, and fewer for a short trace.
   */
  jobs?: number;
}

/** An interval includes `from`, and excludes `until`. */
export interface Interval {
  from: bigint;
  until: bigint;
}

/** To be counted, an instruction or sample must pass every key. It passes a list if it matches any item. */
export interface Filter {
  cpus?: readonly number[];
  pids?: readonly number[];
  tids?: readonly number[];
  times?: readonly Interval[];
  functions?: readonly string[];
  binaries?: readonly string[];
  /** The event whose ordinary samples are counted, in place of the trace or of the first event. */
  event?: string;
  /** Only SPE samples have the keys below. */
  ops?: readonly Operation[];
  levels?: readonly Level[];
  /** The least total latency, in cycles. */
  minLatency?: number;
}

export interface QueryOptions extends Control {
  filter?: Filter;
}

export interface Info {
  name: string;
  /** The size of the file in bytes. */
  size: number;
  /** `etm`, `spe`, or the name of a kind that is not decoded, such as `intel_pt`. */
  trace: string | null;
  /** The events that have ordinary samples. */
  events: string[];
  /** The number of operations from one SPE sample to the next. */
  interval?: number;
  /** The host name of the machine that recorded the capture. */
  host?: string;
}

/** A problem of the capture, or a remark on it. */
export interface Finding {
  id: string;
  severity: "warning" | "note";
  message: string;
  fix: string;
}

/** A row of a table. Its keys are the names of the command line's columns. */
export type Row = Record<string, string | number | bigint | undefined>;

/** An SPE sample. */
export interface Sample {
  cpu?: number;
  pid?: number;
  tid?: number;
  time?: bigint;
  pc?: bigint;
  /** The exception level. */
  el?: number;
  op: Operation;
  target?: bigint;
  dataVa?: bigint;
  dataPa?: bigint;
  /** The total latency in cycles, which includes the issue and translation latencies. */
  latency?: number;
  issueLatency?: number;
  translationLatency?: number;
  /** The total latency minus the issue latency: what the operation took once its operands were ready. */
  executionLatency?: number;
  /** The bits of the events packet, and the CPU's own number for the data source. */
  events?: bigint;
  source?: bigint;
  level?: Level;
  function: string;
  binary: string;
}

/** Instructions of one function that ran one after the other. */
export interface Range {
  cpu: number;
  pid?: number;
  tid?: number;
  start: bigint;
  /** The address after the last instruction. */
  end: bigint;
  instructions: number;
  function: string;
  binary: string;
}

export interface Call {
  function: string;
  binary: string;
  tid?: number;
  /** The number of frames below it on the stack. */
  depth: number;
  /** The instructions of the function and of all that it calls. */
  instructions: number;
  /** These times are interpolated between timestamps, and are absent if the trace has none. */
  start?: bigint;
  duration?: number;
  /** Which of its ends the trace does not show. */
  unseen?: "start" | "end" | "both";
}

export interface Capture {
  readonly info: Info;
  /** The rows of `sightline report --by`. */
  report(by?: ReportKey, options?: QueryOptions): Promise<Row[]>;
  /** Returns the problems of the capture. It decodes all of it, if that has not been done. */
  findings(options?: Control): Promise<Finding[]>;
  /** Streams the SPE samples, in the order in which perf saved their buffers. */
  samples(options?: QueryOptions): AsyncIterable<Sample>;
  /** Streams the executed ranges. Those of one thread come in the order in which they ran. */
  ranges(options?: QueryOptions): AsyncIterable<Range>;
  /**
   * Streams the calls of one function, or of all. Those of one thread come in the order in which they began.
   */
  calls(name?: string, options?: QueryOptions): AsyncIterable<Call>;
  /** The bytes of `sightline export`. */
  export(format: ExportFormat, options?: QueryOptions): AsyncIterable<Uint8Array>;
  /** Stops its jobs and workers. */
  close(): void;
}

/**
 * Opens a capture, its folder or archive, a trace snapshot (Arm's folder of .ini files and trace buffers) or
 * a bundle (what `sightline bundle` writes). It decodes nothing yet.
 */
export declare function open(input: Input, options?: OpenOptions): Promise<Capture>;

export interface DiffOptions extends Control {
  by?: DiffKey;
  /** The filter of each side. */
  before?: Filter;
  after?: Filter;
}

/** The rows of `sightline diff`. `before` and `after` can be the same capture, with different filters. */
export declare function diff(before: Capture, after: Capture, options?: DiffOptions): Promise<Row[]>;

/** Input that cannot be used. The message names the cause, and `fix` the next step. */
export declare class InputError extends Error {
  private constructor();
  readonly fix: string;
}
