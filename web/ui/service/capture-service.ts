import { type Insight, traceInsights } from "../../analyses/common/insight.ts";
import { QUERIES, type QueryName, type QueryOptions } from "../../analyses/index.ts";
import { type BinaryRow, binaryRows } from "../../analyses/profile/columns.ts";
import type { Sample } from "../../analyses/samples/query.ts";
import type { SampleList, SampleOrder } from "../../analyses/samples/sample-list.ts";
import type { Control } from "../../base/control.ts";
import type { Axis } from "../../core/enums.ts";
import { loadCore } from "../../core/module.ts";
import {
  type CallTree,
  Capture,
  type CaptureInfo,
  type Filter,
  type FunctionRow,
  type Health,
  invert,
  type Query,
  type Summary,
} from "../../engine/index.ts";
import { findCapture } from "../../importers/find-capture.ts";
import type { Found } from "../../importers/found.ts";
import type { Placement } from "../../importers/memory.ts";
import type { RawSettings } from "../../importers/raw-settings.ts";
import { guessRaw, importRaw, type RawGuess } from "../../importers/raw.ts";
import { browserHost, type Parts } from "../../io/browser/host.ts";
import { listedFolder } from "../../io/folders.ts";
import type { FileRef, Host } from "../../io/host.ts";
import { type Image, imageKey } from "../../perf/tasks.ts";
import type { BinaryFolder, Held } from "../../symbols/binary-folder.ts";
import { type InputKind, kindOf } from "../../symbols/file-kinds.ts";
import {
  BATCH_ROWS,
  type ColumnBatch,
  type PackedSummary,
  packSummary,
  toColumnBatch,
} from "./column-batches.ts";

export interface SummaryResult {
  summary: Summary;
  insights: Insight[];
  health: Health;
  binaries: BinaryRow[];
}

export interface PackedSummaryResult extends Omit<SummaryResult, "summary"> {
  summary: PackedSummary;
}

/** Folders are searched for sources too. */
export interface ProgramFileSet {
  /** `sightline open` says which image each `serves`. */
  files: (FileRef & { serves?: string })[];
  sources: FileRef[];
  /** A file's name is its path below the folder. */
  folders: { name: string; files: FileRef[] }[];
}

export type FileOrFolder = FileRef | ProgramFileSet["folders"][number];
export type FoundCapture = Omit<Found, "places"> & { binaries: ProgramFileSet };

async function forPage({ places, ...found }: Found): Promise<FoundCapture> {
  const folders = places
    .filter((each) => "list" in each)
    .map(async (folder) => ({ name: folder.name, files: await folder.list() }));
  const files = places.filter((each) => "location" in each);
  return { ...found, binaries: { files, sources: [], folders: await Promise.all(folders) } };
}

/** The folders come last. */
export function searchPathOf({ files, folders }: ProgramFileSet): (FileRef | BinaryFolder)[] {
  const chosen = files.filter(({ serves }) => serves);
  const heldFor = (image: Image): Promise<Held> =>
    Promise.resolve({ files: chosen.filter(({ serves }) => serves === imageKey(image)) });
  return [
    ...files.filter(({ serves }) => !serves),
    ...(chosen.length ? [{ ...listedFolder("", []), heldFor }] : []),
    ...folders.map((folder) => listedFolder(folder.name, folder.files)),
  ];
}

/** A new job cancels the one before it on the same channel. */
export type JobChannel =
  | "open"
  | "whole"
  | "selection"
  | "samples"
  | "plan"
  | "share"
  | "keep"
  | "insights"
  | "other"
  | "compare"
  | QueryName;
export type OnProgress = (share: number) => void;

const PREVIEW_BYTES = 8 << 20;
/** Each report has the page drawn again. */
const PROGRESS_MS = 150;

/** The engine as the page calls it. It runs in a worker, so that the main thread only draws. */
export class Service {
  readonly #running = new Map<JobChannel, AbortController>();
  readonly #functions = new Map<JobChannel, FunctionRow[]>();
  #parts?: Parts;
  #host?: Promise<Host>;
  #capture?: Capture;
  #samples?: SampleList;

  /** The first call. A later one says where the same parts are to be found from then on. */
  useParts(parts: Parts): void {
    this.#parts = Object.assign(this.#parts ?? {}, parts);
  }

  /** Compiles the core ahead of its first use. */
  async warm(): Promise<void> {
    await this.host;
  }

  /**
   * What the start of a file holds, to be shown while all of it is indexed. If there is any, the open capture is
   * closed. Nothing is said of problems, which may only be those of a file that ends early.
   */
  async preview(
    file: FileRef,
    binaries: ProgramFileSet[],
  ): Promise<{ info: CaptureInfo; answer: PackedSummaryResult } | undefined> {
    const { signal } = this.begin("open", () => {});
    const enough = new AbortController();
    let capture: Capture | undefined;
    let summary: Summary | undefined;
    try {
      capture = await Capture.open(await this.host, file, { signal, firstBytes: PREVIEW_BYTES, jobs: 1 });
      for (const each of binaries) await capture.programFiles.addBinaries(searchPathOf(each));
      const onPartial = (partial: Summary): void => enough.abort((summary = partial));
      summary = await capture.summary({}, { signal: AbortSignal.any([signal!, enough.signal]), onPartial });
    } catch {
      // Opening the whole file tells what is wrong.
      signal?.throwIfAborted();
    } finally {
      capture?.close();
    }
    if (!capture || !summary?.count) return undefined;
    this.close();
    const health = { ...capture.health(), findings: [], binaries: new Map() };
    return {
      info: { ...capture.info, traceBytes: file.size, records: {}, findings: [] },
      answer: { summary: packSummary(summary), insights: [], health, binaries: binaryRows(summary) },
    };
  }

  async kindsOf(files: FileRef[]): Promise<InputKind[]> {
    const host = await this.host;
    return Promise.all(files.map((file) => kindOf(host, file)));
  }

  /** Looks for a capture in a folder or an archive. */
  async findCapture(place: FileOrFolder, placements?: Placement[]): Promise<FoundCapture | undefined> {
    const host = await this.host;
    const searched = "files" in place ? listedFolder(place.name, place.files) : place;
    const found = await findCapture(host, await loadCore(host.module), searched, placements);
    return found && forPage(found);
  }

  async guessRaw(file: FileRef): Promise<RawGuess | undefined> {
    return guessRaw((await this.host).open(file));
  }

  async importRaw(file: FileRef, settings: RawSettings): Promise<FoundCapture> {
    const host = await this.host;
    return forPage(await importRaw(host, await loadCore(host.module), file, settings));
  }

  setServers(urls: string[]): Promise<void> {
    return this.capture().programFiles.setDebuginfodServers(urls);
  }

  close(): void {
    this.#capture?.close();
    this.#capture = this.#samples = undefined;
    this.#functions.clear();
  }

  async addBinaries(binaries: ProgramFileSet): Promise<void> {
    const { sources } = binaries;
    const places = searchPathOf(binaries);
    const folders = places.slice(places.length - binaries.folders.length);
    await this.capture().programFiles.addSources([
      ...(sources.length ? [listedFolder("", sources)] : []),
      ...folders,
    ]);
    await this.capture().programFiles.addBinaries(places);
  }

  async summary(
    channel: JobChannel,
    filter: Filter,
    onProgress: OnProgress,
    onPartial: (answer: PackedSummaryResult) => void,
  ): Promise<PackedSummaryResult> {
    const capture = this.capture();
    const send = (summary: Summary): PackedSummaryResult => ({
      summary: packSummary(summary),
      insights: traceInsights(summary),
      health: capture.health(),
      binaries: binaryRows(summary),
    });
    const options = {
      ...this.begin(channel, onProgress),
      stacks: true,
      onPartial: (partial: Summary) => onPartial(send(partial)),
    };
    const summary = await capture.summary(filter, options);
    options.signal?.throwIfAborted();
    this.#functions.set(channel, summary.functions);
    return send(summary);
  }

  /** Of the last summary on the channel, from 1 on. */
  functionBatch(channel: JobChannel, number: number): ColumnBatch {
    const functions = this.#functions.get(channel) ?? [];
    return toColumnBatch(functions.slice(number * BATCH_ROWS, (number + 1) * BATCH_ROWS));
  }

  query(
    name: QueryName,
    filter: Filter,
    options: QueryOptions<QueryName>,
    onProgress: OnProgress,
  ): Promise<unknown> {
    return this.capture().query(
      QUERIES[name] as Query<object, unknown>,
      filter,
      options,
      this.begin(name, onProgress),
    );
  }

  /** Those that take a pass of their own. */
  async insights(filter: Filter, options: { axis?: Axis; lineSize?: number }): Promise<Insight[]> {
    const [capture, control] = [this.capture(), this.begin("insights", () => {})];
    if (!capture.info.decodable || filter.sampled !== undefined) return [];
    return capture.info.trace === "spe"
      ? (await capture.query(QUERIES.diagnose, filter, { lineSize: options.lineSize }, control)).insights
      : capture.query(QUERIES.callInsights, filter, { axis: options.axis }, control);
  }

  invert(tree: CallTree): CallTree {
    return invert(tree);
  }

  async listSamples(
    filter: Filter,
    order: SampleOrder | undefined,
    onProgress: OnProgress,
  ): Promise<Omit<SampleList, "rows">> {
    const { selected, length } = (this.#samples = await this.capture().query(
      QUERIES.sampleList,
      filter,
      { order },
      this.begin("samples", onProgress),
    ));
    return { selected, length };
  }

  /** Of the last list. */
  async sampleRows(from: number, count: number): Promise<Sample[]> {
    return (await this.#samples?.rows(from, count)) ?? [];
  }

  cancel(channel: JobChannel): void {
    this.#running.get(channel)?.abort();
  }

  protected get host(): Promise<Host> {
    if (!this.#parts) throw new Error("the engine has not been given its parts");
    return (this.#host ??= browserHost(this.#parts));
  }

  /** Makes it the open capture, unless its job has been cancelled. */
  protected adopt(capture: Capture, { signal }: Control): void {
    if (signal?.aborted) capture.close();
    signal?.throwIfAborted();
    this.close();
    this.#capture = capture;
  }

  protected capture(): Capture {
    if (!this.#capture) throw new DOMException("no capture is open", "AbortError");
    return this.#capture;
  }

  protected begin(channel: JobChannel, report: OnProgress): Control {
    this.cancel(channel);
    const controller = new AbortController();
    this.#running.set(channel, controller);
    let reported = -Infinity;
    const onProgress = (share: number): void => {
      if (performance.now() - reported < PROGRESS_MS) return;
      reported = performance.now();
      report(share);
    };
    return { signal: controller.signal, onProgress };
  }
}
