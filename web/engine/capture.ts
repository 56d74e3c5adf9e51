import type { Call } from "../analyses/calls/call.ts";
import { summarizeWhole } from "../analyses/calls/thread-index.ts";
import {
  needsTrace,
  QUERIES,
  type QueryName,
  type QueryOptions,
  type QueryResult,
  traceFor,
} from "../analyses/index.ts";
import type { Packet, PacketQuery } from "../analyses/packets/packet.ts";
import { streamPackets } from "../analyses/packets/stream.ts";
import { type Ranges, streamRanges } from "../analyses/ranges/query.ts";
import { type Sample, sampleColumns, streamSamples } from "../analyses/samples/query.ts";
import {
  recordedSamples,
  type SampleList,
  type SampleOrder,
  sortedSamples,
} from "../analyses/samples/sample-list.ts";
import { type Control, passOf } from "../base/control.ts";
import { createInflater } from "../core/inflater.ts";
import { type Core, loadCore, type Samples } from "../core/module.ts";
import type { FileRef, Folder, Host } from "../io/host.ts";
import type { Finding } from "../perf/finding.ts";
import { fingerprintOf } from "../perf/fingerprint.ts";
import { isDecodable, readRecording, type Recording } from "../perf/recording.ts";
import { imageKey } from "../perf/tasks.ts";
import { type Cache, neededFiles, type Packed, type Packing } from "../share/bundle/packing.ts";
import { BinaryResolver } from "../symbols/binary-resolver.ts";
import { Code } from "../symbols/code.ts";
import { debuginfodFolder } from "../symbols/debuginfod.ts";
import { Finder } from "../symbols/finder.ts";
import { asFolders } from "../symbols/given.ts";
import { Sources } from "../symbols/sources.ts";
import { type Names, Symbols } from "../symbols/symbols.ts";
import type { QueryContext } from "./context.ts";
import type { Assignment } from "./decode/piece-worker.ts";
import { defaultPieceBytes, planPieces } from "./decode/plan.ts";
import { Pool } from "./decode/pool.ts";
import { Scanner } from "./decode/scanner.ts";
import { decoderSetup } from "./decode/setup.ts";
import { type Filter, selectsAll } from "./filters/filter.ts";
import { resolveFilter } from "./filters/resolve.ts";
import { accountOf } from "./health/account.ts";
import type { Health } from "./health/finding.ts";
import { recordingFindings } from "./health/of-container.ts";
import { unnamedFinding } from "./health/of-samples.ts";
import { traceFindings } from "./health/of-trace.ts";
import { type CaptureInfo, describeCapture } from "./info.ts";
import { Memo } from "./memo.ts";
import { unpackTrace } from "./packed-trace.ts";
import { requireKind, requireTrace } from "./requirements.ts";
import { Stacks } from "./stacks/stacks.ts";
import { sampledEventOf, summarizeSamples } from "./summary/perf-samples.ts";
import { previewSummary, summarize, type Summary, type SummaryOptions } from "./summary/summary.ts";

export interface OpenOptions extends Control {
  /** Workers; by default the least of the cores, the pieces and 16. */
  jobs?: number;
  /** For diagnosis: neither changes a result. */
  decoder?: "auto" | "opencsd";
  pieceBytes?: number;
  packed?: Packed;
  /** For a preview: the capture is taken to end after so many bytes. */
  firstBytes?: number;
  /** What was met on the way to the capture. */
  notes?: Finding[];
}

/** A part of a capture, and how the work on it is followed. */
export interface Selected {
  capture: Capture;
  filter: Filter;
  control: Control;
}

const MAX_JOBS = 16;
/** A file this large is likely to have trace for every worker, so they start while it is indexed. */
const LARGE_FILE = 16 << 20;

/** An open capture. Every query reports progress and can be cancelled. */
export class Capture {
  readonly info: CaptureInfo;
  private readonly context: QueryContext;
  private readonly finder: Finder;
  private readonly assignment?: Assignment;
  private readonly notes: Finding[];
  /** Aborted when the binaries change, because running queries would then mix old and new. */
  private epoch = new AbortController();
  /** Answers that any new binary or debug file can change. */
  private readonly answers = new Memo();
  /** From a bundle, until binaries are added. */
  private cache?: Cache;

  private constructor(
    private readonly host: Host,
    private readonly pool: Pool,
    core: Core,
    readonly file: FileRef,
    readonly recording: Recording,
    fingerprint: string,
    /** Where the segments lie. */
    private readonly trace: FileRef,
    options: OpenOptions,
  ) {
    const { packed, notes = [] } = options;
    this.notes = [...notes];
    if (!options.pieceBytes && options.decoder !== "opencsd") this.cache = packed?.cache;
    const pieces = planPieces(recording, options.pieceBytes ?? defaultPieceBytes(recording));
    pool.size = Math.max(1, Math.min(pool.size, pieces.length));
    // A bundle gives the same results on every machine.
    this.finder = new Finder(
      new BinaryResolver(packed ? { ...host, localFiles: [] } : host, core, recording),
    );
    const scanner = new Scanner(
      recording,
      pieces,
      pool,
      options.decoder === "opencsd",
      this.cache?.pieceNotes,
    );
    const symbols = new Symbols(recording.images, this.finder, this.cache?.functionIds);
    const code = new Code(host, symbols);
    this.context = {
      source: host.open(file),
      trace: { source: host.open(trace), base: trace === file ? 0 : file.size },
      health: () => this.health(),
      sampledImages: new Set(),
      latest: {},
      core,
      recording,
      scanner,
      symbols,
      code,
      sources: new Sources(host, code),
      memo: new Memo(),
    };
    this.info = describeCapture(
      file.name,
      fingerprint,
      recording,
      recordingFindings(recording, (midr) => core.knowsDataSources(midr)),
    );
    if (isDecodable(recording.trace))
      this.assignment = {
        kind: recording.trace.kind,
        needsCode: recording.trace.kind === "etm",
        capture: trace,
        setup: decoderSetup(recording),
      };
    if (packed) this.lookIn(packed);
    this.assignWorkers();
  }

  /** Indexes the file, and decodes nothing yet. Throws an InputError if it is no capture. */
  static async open(host: Host, file: FileRef, options: OpenOptions = {}): Promise<Capture> {
    const pool = new Pool(host, options.jobs ?? Math.min(host.cores, MAX_JOBS));
    try {
      if (file.size >= LARGE_FILE) pool.warm(Math.floor(file.size / (LARGE_FILE / 2)));
      const core = await loadCore(host.module);
      const source = host.open(file);
      let trace = file;
      const recording =
        options.packed?.cache?.recording ??
        (await readRecording(source, {
          firstBytes: options.firstBytes,
          zstd: () => createInflater(core, "zstd"),
          unpackTrace: async (buffers) => void (trace = await unpackTrace(host, core, file, buffers)),
          onProgress(share) {
            options.signal?.throwIfAborted();
            options.onProgress?.(share);
          },
        }));
      const fingerprint = options.packed?.fingerprint ?? (await fingerprintOf(source));
      return new Capture(host, pool, core, file, recording, fingerprint, trace, options);
    } catch (error) {
      pool.close();
      throw error;
    }
  }

  /** Takes binaries, tarballs of them, and folders. Queries that are running are cancelled. */
  async addBinaries(places: readonly (FileRef | Folder)[]): Promise<void> {
    if (!places.length) return;
    this.finder.resolver.places.add(await this.asFolders(places));
    await this.searchAgain();
  }

  /** Takes the files of another bundle of this capture, for whatever has not been given otherwise. */
  async fallBackOn({ binaries, sources }: Pick<Packed, "binaries" | "sources">): Promise<void> {
    this.finder.resolver.places.given.push(binaries);
    if (sources) this.context.sources.addLast(sources);
    await this.searchAgain();
  }

  private async searchAgain(): Promise<void> {
    await this.context.code.forget();
    const changed = await this.context.symbols.refresh();
    for (const image of this.cache?.binaries.keys() ?? []) changed.add(image);
    this.cache = undefined;
    this.answers.clear();
    if (!changed.size) return;
    this.context.latest.whole = undefined;
    this.epoch.abort();
    this.epoch = new AbortController();
    this.context.memo.clear();
    this.context.scanner.invalidate(changed);
    this.assignWorkers();
  }

  /** The URLs of the debuginfod servers to ask from now on. */
  setServers(urls: readonly string[]): Promise<void> {
    this.finder.resolver.places.servers.length = 0;
    return this.addBinaries(urls.map((url) => debuginfodFolder(this.finder.resolver, url)));
  }

  /** Takes source files, tarballs of them, and folders. */
  async addSources(places: readonly (FileRef | Folder)[]): Promise<void> {
    if (places.length) this.context.sources.add(await this.asFolders(places));
  }

  /** Takes the files of a bundle. It must come before any query. */
  lookIn({ binaries, sources }: Pick<Packed, "binaries" | "sources">): void {
    this.finder.resolver.places.add([binaries]);
    if (sources) this.context.sources.add([sources]);
  }

  /** All that another machine needs to give the same results. It takes the passes that the Overview takes. */
  pack(control: Control = {}): Promise<Packing> {
    return this.answers.get(["packing", 1], this.context.sources.count, this.bind(control), (own) =>
      this.gather(own),
    );
  }

  /** The problems that the queries so far have met. After a summary without a filter, that is all of them. */
  health(): Health {
    const { recording, scanner, symbols, sampledImages } = this.context;
    const trace = scanner.health.total();
    const binaries = new Map(
      [...new Set([...trace.images, ...sampledImages, ...(this.cache?.binaries.keys() ?? [])])]
        .sort((a, b) => a - b)
        .map((image) => [image, this.cache?.binaries.get(image) ?? symbols.statusOf(image)]),
    );
    const decoding = traceFindings(recording, scanner, trace, binaries);
    // Samples without a thread have no name either, and a finding of their own says why.
    const whole = trace.threadless ? undefined : (this.context.latest.whole ?? this.cache?.summary);
    const unnamed = unnamedFinding(recording, whole, binaries);
    return {
      findings: [
        ...this.info.findings,
        ...this.notes,
        ...this.finder.resolver.notes,
        ...decoding,
        ...(unnamed ? [unnamed] : []),
      ],
      binaries,
      gaps: trace.gaps,
      account: accountOf(recording, scanner, trace),
    };
  }

  /** The files of every recorded image, whether it ran or not. Each says which image it `serves`. */
  async binaryFiles(): Promise<(FileRef & { serves: string })[]> {
    if (this.finder.resolver.places.servers.length) await this.summary();
    const ran = this.context.symbols.touched();
    const files = [];
    for (const [id, image] of this.recording.images.entries()) {
      const match = await this.finder.find(image, ran.includes(id));
      const dwarf = await this.finder.findDwarf(image, match, ran.includes(id));
      for (const file of new Set([match.binary?.file ?? match.refused?.file, match.debug?.file, dwarf]))
        if (file) files.push({ ...file, serves: imageKey(image) });
    }
    return files;
  }

  async summary(filter: Filter = {}, options: SummaryOptions = {}): Promise<Summary> {
    const control = this.bind(options);
    const resolved = await resolveFilter(this.context, filter, control);
    if (this.cache && options.stacks && selectsAll(resolved) && filter.sampled === undefined)
      return this.cache.summary;
    const event = sampledEventOf(this.recording, filter.sampled);
    if (event) return summarizeSamples(this.context, event, resolved, control);
    if (!options.stacks || this.info.trace !== "etm" || !this.assignment)
      return summarize(this.context, resolved, control);
    if (selectsAll(resolved)) return summarizeWhole(this.context, control);
    const shown = await previewSummary(this.context, resolved, control);
    const onPartial =
      control.onPartial && ((partial: Summary) => partial.count >= shown && control.onPartial?.(partial));
    const stacks = new Stacks(this.context);
    try {
      return await summarize(this.context, resolved, { ...control, onPartial }, stacks);
    } finally {
      stacks.close();
    }
  }

  async query<Name extends QueryName>(
    name: Name,
    filter: Filter,
    options: QueryOptions<Name>,
    control: Control = {},
  ): Promise<QueryResult<Name>> {
    const kind = traceFor(name);
    if (needsTrace(name))
      requireKind(
        this,
        kind,
        kind === "spe" ? "Reports on data and operations" : "Calls, steps and coverage",
        filter,
      );
    control = this.bind(control);
    const run = QUERIES[name] as (
      ...args: [QueryContext, Filter, QueryOptions<Name>, Control]
    ) => Promise<QueryResult<Name>>;
    const resolved = await resolveFilter(this.context, filter, control);
    if (name !== "diagnose" && name !== "callInsights") return run(this.context, resolved, options, control);
    const isPlain = selectsAll(resolved) && Object.values(options).every((value) => value === undefined);
    if (isPlain && this.cache?.insights) return this.cache.insights as QueryResult<Name>;
    return this.answers.get([name, 2], [filter, options], control, (own) =>
      run(this.context, resolved, options, own),
    );
  }

  async *ranges(filter: Filter = {}, options: Control & { named?: boolean } = {}): AsyncGenerator<Ranges> {
    requireKind(this, "etm", "Executed ranges", filter);
    const control = this.bind(options);
    yield* streamRanges(
      this.context,
      await resolveFilter(this.context, filter, control),
      control,
      options.named,
    );
  }

  async calls(name: string, filter: Filter = {}, control: Control = {}): Promise<Call[]> {
    return (await this.query("listCalls", filter, { name }, control)).calls;
  }

  /** Every record that passes the filter, whether its operation retired or not. */
  async *samples(filter: Filter = {}, control: Control = {}): AsyncGenerator<Sample[]> {
    requireKind(this, "spe", "Samples", filter);
    control = this.bind(control);
    yield* streamSamples(
      this.context,
      { filter: await resolveFilter(this.context, filter, control), listsSpeculative: true },
      control,
    );
  }

  /** The same as columns, which `names` explains. */
  async *sampleColumns(filter: Filter = {}, control: Control = {}): AsyncGenerator<Samples> {
    requireKind(this, "spe", "Samples", filter);
    control = this.bind(control);
    const ask = { filter: await resolveFilter(this.context, filter, control), listsSpeculative: true };
    for await (const [, samples] of sampleColumns(this.context, ask, control)) yield samples;
  }

  /** What the IDs of functions and images in results stand for. */
  get names(): Names {
    return this.context.symbols;
  }

  /** The file's records, and the frames and packets of its trace. */
  packets(query: PacketQuery = {}, control: Control = {}): AsyncGenerator<Packet[]> {
    return streamPackets(this.context, query, control);
  }

  async sampleList(
    filter: Filter,
    order: SampleOrder | undefined,
    control: Control = {},
  ): Promise<SampleList> {
    requireKind(this, "spe", "Samples", filter);
    control = this.bind(control);
    const resolved = await resolveFilter(this.context, filter, control);
    return order
      ? sortedSamples(this.context, resolved, order, control)
      : recordedSamples(this.context, resolved, control);
  }

  /** Throws the reason if the capture is not of Arm trace that can be decoded. */
  requireTrace(): void {
    requireTrace(this);
  }

  close(): void {
    this.epoch.abort();
    this.context.memo.clear();
    this.answers.clear();
    this.pool.close();
  }

  private async gather(control: Control): Promise<Packing> {
    const [first, second, third] = [0, 1, 2].map((pass) => passOf(control, pass, 3));
    const summary = await this.summary({}, { ...first, stacks: true });
    const name = this.info.trace === "spe" ? "diagnose" : "callInsights";
    const insights = summary.count && !summary.event ? await this.query(name, {}, {}, second) : undefined;
    for (const { name } of this.info.sampled)
      if (name !== summary.event) await this.summary({ sampled: name }, second);
    const { binaries } = this.health();
    const { pieceNotes, lost } = this.context.scanner;
    // Unpacked trace lies in no member, so its index would be of no use.
    const cache =
      this.trace === this.file && !lost.size
        ? {
            recording: this.recording,
            pieceNotes,
            binaries,
            functionIds: this.context.symbols.functionIds,
            summary,
            insights,
          }
        : undefined;
    return { ...(await neededFiles(this.context, [...binaries.keys()], third)), cache };
  }

  private assignWorkers(): void {
    if (this.assignment) this.pool.assign(this.assignment, (image) => this.context.symbols.describe(image));
  }

  private asFolders(places: readonly (FileRef | Folder)[]): Promise<Folder[]> {
    return asFolders(this.host, this.context.core, places, this.notes);
  }

  private bind<Options extends Control>(options: Options): Options {
    return {
      ...options,
      signal: options.signal ? AbortSignal.any([options.signal, this.epoch.signal]) : this.epoch.signal,
    };
  }
}
