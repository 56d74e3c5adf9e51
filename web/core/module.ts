/** The types of the bindings in wasm/. A table's columns are those of the C++ row type that its comment names. */
import createCore from "#wasm/sightline.js";
import type { Extent } from "../base/interval.ts";
import type { NumberColumn, Table } from "./columns.ts";
import type { LongCalls, Replayed, ReplayRequest, StackJoiner } from "./stack-rows.ts";

export type AnyColumns = Record<string, ArrayLike<number | bigint>>;

/** TimelineBin. */
export type Bins = Table<"cpu" | "tid" | "weight", "time">;
/** FunctionBound. */
export type Bounds = Table<"offset" | "function" | "frame" | "shapeless">;

export interface DecoderSetup {
  imageCount: number;
  clock: AnyColumns;
  spaces: AnyColumns;
  tasks: AnyColumns;
  mappings: AnyColumns;
  dataMappings: AnyColumns;
  units: AnyColumns;
  models: AnyColumns;
  switches: AnyColumns;
  /** Whether the timestamps in the trace are on the clock of perf's other records. */
  sharesClock: boolean;
}

export interface ImageDescription {
  codeSize: number;
  bias: number;
  firstFunction: number;
  bounds: Record<keyof Bounds, ArrayLike<number>>;
  segments: AnyColumns;
  objects: AnyColumns;
}

export interface Selection {
  cpus: readonly number[];
  pids: readonly number[];
  tids: readonly number[];
  times: AnyColumns;
  functions: readonly number[];
  exceptionLevels: number;
  samples?: Record<"traits" | "levels" | "minLatency", number> & {
    events: bigint;
    speculative: boolean;
  } & Record<"addresses" | "code" | "objects", AnyColumns>;
  byInstructions: boolean;
  windows: AnyColumns;
}

export interface AggregateRequest {
  names: readonly string[];
  lineBits: number;
  pageBits: number;
  blockBits: number;
  watchedLines: readonly bigint[];
  heatRows: readonly bigint[];
  heatColumns: readonly bigint[];
}

export const SOUGHT = ["nothing", "gaps", "offset", "instruction"] as const;
export type LocationRequest = Record<"sought" | "span" | "cpu" | "value", number>;

/** EtmRequest and SpeRequest. */
export interface Request {
  selection: Selection;
  timeline: boolean;
  minShift: number;
  stacks: boolean;
  ranges: boolean;
  namesRanges: boolean;
  samples: boolean;
  listsSpeculative: boolean;
  minListed: number;
  replay?: ReplayRequest;
  locations?: LocationRequest;
  forceOpenCsd: boolean;
  aggregates: AggregateRequest;
}

interface CommonResult {
  images: Uint32Array;
  /** Gap. */
  gaps: Table<"kind" | "image" | "count">;
  /** Place. */
  locations: Table<"span" | "cpu" | "offset" | "executed" | "gap" | "image">;
  /** ByteCounts, in one row. */
  bytes: Table<"written" | "decoded" | "lost" | "padding">;
  timeline: Bins;
  /** For a AggregateMerger. */
  aggregates: Record<string, Uint8Array>;
}

export interface EtmResult extends CommonResult {
  profile: Table<"function" | "instructions">;
  /** Stay. */
  slices: Table<
    | "span"
    | "cpu"
    | "pid"
    | "tid"
    | "space"
    | "executed"
    | "instructions"
    | "cycles"
    | "exceptions"
    | "rangesEnd"
    | "stackEnd",
    "began" | "first" | "last"
  >;
  /** AddressRange. */
  ranges: Table<"function" | "instructions", "start" | "end" | "offset">;
  stackRecords: Uint8Array;
  namesThreads: boolean;
  replay?: Replayed;
}

/** Sample. */
export type Samples = Table<
  | "cpu"
  | "pid"
  | "tid"
  | "function"
  | "record"
  | "present"
  | "latency"
  | "issueLatency"
  | "translationLatency"
  | "operation"
  | "subclass"
  | "el"
  | "level"
  | "virtualTop"
  | "physicalTop",
  "pc" | "offset" | "target" | "previousTarget" | "dataVa" | "dataPa" | "events" | "source" | "time"
>;

export interface SpeResult extends CommonResult {
  /** SampleProfileRow. The last three have a number for each operation or level. */
  profile: Table<
    | "function"
    | "tlbWalks"
    | "mispredicts"
    | "speculative"
    | "latency"
    | "operations"
    | "levels"
    | "executions"
  >;
  /** ThreadSamples. */
  threads: Table<
    "cpu" | "pid" | "tid" | "samples" | "latency" | "execution" | "speculative" | "dated",
    "first" | "last"
  >;
  samples: Samples;
  /** SpanEdges. */
  edges: Table<"minSkip" | "maxSkip" | "nextSkip">;
}

export type PieceResult = EtmResult | SpeResult;

export function isEtm(result: PieceResult): result is EtmResult {
  return "slices" in result;
}

/** An object in WASM memory, which the garbage collector does not free. */
export interface Owned {
  delete(): void;
}

const finalizers = new FinalizationRegistry<Owned>((owned) => owned.delete());

/** For what queries share, and none of them can know to be the last to need. */
export function deleteWith<Owner extends object>(owner: Owner, owned: Owned): Owner {
  finalizers.register(owner, owned);
  return owner;
}

export interface Decoder extends Owned {
  describeImage(image: number, description: ImageDescription): void;
  supplyPage(image: number, page: number, bytes: Uint8Array): void;
  /** Valid until the next call of any other method. */
  input(size: number): Uint8Array;
  beginEtm(spans: AnyColumns, request: Request): void;
  beginSpe(spans: AnyColumns, request: Request): void;
  beginSpan(index: number): void;
  /** Returns whether it wants the bytes that follow. */
  feed(offset: number, size: number): boolean;
  /** False if the piece must start again with OpenCSD. */
  endSpan(): boolean;
  /** Page -1 is the image's description. */
  wanted(): Table<"image" | "page">;
  finish(): PieceResult;
}

export interface BinMerger extends Owned {
  add(bins: AnyColumns): void;
  bins(): Bins;
  shift(): number;
}

export interface AggregateMerger extends Owned {
  add(aggregates: Record<string, Uint8Array>): void;
  tables(): Record<
    string,
    { length: number; columns: Record<string, NumberColumn | BigUint64Array>; error?: number }
  >;
}

export interface SparseFile extends Owned {
  supply(offset: number, bytes: Uint8Array): void;
}

export interface SymbolTable extends Owned {
  name(index: number): string;
  symbol(index: number): string;
  address(index: number): bigint;
}

/** The core never waits: it answers with the bytes that it needs, and is then asked again. */
export interface Need {
  need: { offset: number; size: number; debug: boolean };
}

export interface ElfIdentity {
  buildId: Uint8Array;
  machine: number;
  isRelocatable: boolean;
  isTruncated: boolean;
  /** By `makeElf`. */
  isMade: boolean;
  /** The sections `.gnu_debuglink` and `.gnu_debugdata`. */
  debugLink?: Extent;
  debugData?: Extent;
  /** The zlib or zstd streams of its compressed sections. */
  compressed: Extent[];
  hasCode: boolean;
  hasSymtab: boolean;
  hasDwarf: boolean;
  isAarch64: boolean;
}

export interface ElfSymbols {
  bounds: Bounds;
  table: SymbolTable;
  /** LoadSegment and DataObject. */
  segments: Table<"executable", "offset" | "address" | "size">;
  objects: Table<never, "address" | "size">;
  variables: Owned & { name(object: number): string };
  anchorOffset?: number;
  anchorAddress?: bigint;
}

/** KernelModule. */
export interface ModuleTables {
  sections: Table<"index" | "offset" | "size" | "alignment">;
  symbols: Table<"section" | "value" | "size" | "isFunction">;
  names: string[];
  branches: Table<"section" | "symbol" | "offset" | "addend" | "shift" | "width">;
}

export interface Locator extends Owned {
  locate(addresses: AnyColumns): Table<"image" | "offset">;
}

export interface Core {
  PAGE_BYTES: number;
  Decoder: new (setup: DecoderSetup) => Decoder;
  Locator: new (setup: DecoderSetup) => Locator;
  StackJoiner: new () => StackJoiner;
  LongCalls: new (segments: AnyColumns) => LongCalls;
  Timeline: new (minShift: number) => BinMerger;
  Aggregates: new (names: readonly string[]) => AggregateMerger;
  SparseFile: new (size: number) => SparseFile;
  Inflater: new (
    format: "zstd" | "bzip2" | "xz",
  ) => Owned & { feed(bytes: Uint8Array): void; pull(): Uint8Array | null };
  identify(file: SparseFile): ElfIdentity | Need | null;
  readSymbols(binary: SparseFile, debug: SparseFile | null, anchor: string): ElfSymbols | Need | null;
  readModule(file: SparseFile): ModuleTables | Need | null;
  openCsdVersion(): string;
  knowsDataSources(midr: number): boolean;
}

export function instantiate<Exports>(
  create: typeof createCore,
  module: WebAssembly.Module,
): Promise<Exports> {
  return new Promise((resolve, reject) => {
    create({
      locateFile: (name) => name,
      instantiateWasm: (imports, done) => void WebAssembly.instantiate(module, imports).then(done, reject),
    }).then((exports) => resolve(exports as Exports), reject);
  });
}

/** The module is compiled once, and each thread makes an instance of its own. */
export function loadCore(module: WebAssembly.Module): Promise<Core> {
  return instantiate(createCore, module);
}
