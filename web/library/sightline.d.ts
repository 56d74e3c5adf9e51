/**
 * Sightline as a library, in Node and in a browser. All that is declared here is kept for good.
 * Addresses are bigints, and so are times, in nanoseconds on perf's clock. What a capture does not say is absent.
 */

/** In Node a string is a path, and in a browser a URL. */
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
  /** Workers; by default the least of the cores, the pieces of the trace and 16. */
  jobs?: number;
}

/** Half-open. */
export interface Interval {
  from: bigint;
  until: bigint;
}

export type Operation = "load" | "store" | "branch" | "other";
export type Level = "l1" | "l2" | "l3" | "peer" | "dram" | "remote" | "io";

/** What counts must pass every key, by any item of its list. */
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
  /** In cycles. */
  minLatency?: number;
}

export interface QueryOptions extends Control {
  filter?: Filter;
}

export interface Info {
  name: string;
  /** In bytes. */
  size: number;
  /** `etm`, `spe`, or the name of a kind that is not decoded, such as `intel_pt`. */
  trace: string | null;
  /** The events that have ordinary samples. */
  events: string[];
  /** Of SPE: the operations from one sample to the next. */
  interval?: number;
  host?: string;
}

/** A problem of the capture, or a remark on it. */
export interface Finding {
  id: string;
  severity: "warning" | "note";
  message: string;
  fix: string;
}

export type ReportKey =
  | "function"
  | "binary"
  | "thread"
  | "cpu"
  | "source"
  | "instruction"
  | "branch"
  | "cacheline"
  | "page"
  | "data"
  | "level";

/** By the names of the command line's columns. */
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
  /** In cycles. The total includes the other two. */
  latency?: number;
  issueLatency?: number;
  translationLatency?: number;
  /** The total less issue: what the operation took once its operands were ready. */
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
  /** Exclusive. */
  end: bigint;
  instructions: number;
  function: string;
  binary: string;
}

export interface Call {
  function: string;
  binary: string;
  tid?: number;
  /** The outermost frame has 0. */
  depth: number;
  /** With those of its callees. */
  instructions: number;
  /** Interpolated between timestamps, and absent without them. */
  start?: bigint;
  duration?: number;
  /** Which of its ends the trace does not show. */
  unseen?: "start" | "end" | "both";
}

export type ExportFormat =
  "autofdo" | "llvm-profgen" | "bolt" | "lcov" | "pprof" | "folded" | "perfetto" | "parquet";

export interface Capture {
  readonly info: Info;
  /** The rows of `sightline report --by`. */
  report(by?: ReportKey, options?: QueryOptions): Promise<Row[]>;
  /** It decodes the whole capture, if that has not been done. */
  findings(options?: Control): Promise<Finding[]>;
  /** In the order of their buffers. */
  samples(options?: QueryOptions): AsyncIterable<Sample>;
  /** Each thread's come in the order in which they ran. */
  ranges(options?: QueryOptions): AsyncIterable<Range>;
  /** The calls of one function, or of all. Each thread's come in the order in which they began. */
  calls(name?: string, options?: QueryOptions): AsyncIterable<Call>;
  /** The bytes of `sightline export`. */
  export(format: ExportFormat, options?: QueryOptions): AsyncIterable<Uint8Array>;
  /** Stops its jobs and workers. */
  close(): void;
}

/** Opens a capture, its folder or archive, a trace snapshot or a bundle. It decodes nothing yet. */
export function open(input: Input, options?: OpenOptions): Promise<Capture>;

export interface DiffOptions extends Control {
  by?: "function" | "binary" | "source" | "level" | "stack";
  /** The filter of each side. */
  before?: Filter;
  after?: Filter;
}

/** The rows of `sightline diff`. The two can be one capture. */
export function diff(before: Capture, after: Capture, options?: DiffOptions): Promise<Row[]>;

/** Input that cannot be used. The message names the cause, and `fix` the next step. */
export class InputError extends Error {
  private constructor();
  readonly fix: string;
}
