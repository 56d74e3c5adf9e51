import { listedFolder } from "../binaries/folders.ts";
import { Capture, type Health } from "../capture.ts";
import type { Filter } from "../filter.ts";
import type { Control, FileRef, Folder, Host } from "../host.ts";
import type { CaptureInfo } from "../info.ts";
import { type InputKind, kindOf } from "../inputs.ts";
import { type Insight, traceInsights } from "../insights.ts";
import { type CallTree, invert } from "../queries/call-tree.ts";
import type { QueryName, QueryOptions } from "../queries/index.ts";
import type { SampleList, SampleOrder } from "../queries/sample-list.ts";
import type { Sample } from "../queries/samples.ts";
import type { Summary } from "../queries/summary.ts";

export interface Answer {
  summary: Summary;
  insights: Insight[];
  health: Health;
}

/** Folders are searched for sources too. */
export interface Binaries {
  files: FileRef[];
  sources: FileRef[];
  /** A file's name is its path below the folder. */
  folders: { name: string; files: FileRef[] }[];
}

/** A new job cancels the one before it on the same channel. */
export type Channel = "open" | "whole" | "selection" | "samples" | QueryName;
type OnProgress = (share: number) => void;

/** The engine as the page calls it. It runs in a worker, so that the main thread only draws. */
export class Service {
  readonly #host: Promise<Host>;
  readonly #running = new Map<Channel, AbortController>();
  #capture?: Capture;
  #samples?: SampleList;

  constructor(host: Promise<Host>) {
    this.#host = host;
  }

  async kindsOf(files: FileRef[]): Promise<InputKind[]> {
    const host = await this.#host;
    return Promise.all(files.map((file) => kindOf(host, file)));
  }

  /** The capture that is open stays so if this fails. */
  async open(file: FileRef, onProgress: OnProgress): Promise<CaptureInfo> {
    const control = this.#begin("open", onProgress);
    const capture = await Capture.open(await this.#host, file, control);
    if (control.signal?.aborted) capture.close();
    control.signal?.throwIfAborted();
    this.close();
    this.#capture = capture;
    return capture.info;
  }

  close(): void {
    this.#capture?.close();
    this.#capture = this.#samples = undefined;
  }

  async addBinaries({ files, sources, folders }: Binaries): Promise<void> {
    const listed = folders.map((folder): Folder => listedFolder(folder.name, folder.files));
    await this.#open().addSources([listedFolder("", sources), ...listed]);
    await this.#open().addBinaries([...files, ...listed]);
  }

  async summary(
    channel: Channel,
    filter: Filter,
    onProgress: OnProgress,
    onPartial: (answer: Answer) => void,
  ): Promise<Answer> {
    const capture = this.#open();
    const answer = (summary: Summary): Answer => ({
      summary,
      insights: traceInsights(summary),
      health: capture.health(),
    });
    const options = {
      ...this.#begin(channel, onProgress),
      stacks: true,
      onPartial: (partial: Summary) => onPartial(answer(partial)),
    };
    return answer(await capture.summary(filter, options));
  }

  query(
    name: QueryName,
    filter: Filter,
    options: QueryOptions<QueryName>,
    onProgress: OnProgress,
  ): Promise<unknown> {
    return this.#open().query(name, filter, options, this.#begin(name, onProgress));
  }

  invert(tree: CallTree): CallTree {
    return invert(tree);
  }

  async listSamples(
    filter: Filter,
    order: SampleOrder | undefined,
    onProgress: OnProgress,
  ): Promise<Omit<SampleList, "rows">> {
    const { selected, length } = (this.#samples = await this.#open().sampleList(
      filter,
      order,
      this.#begin("samples", onProgress),
    ));
    return { selected, length };
  }

  /** Of the last list. */
  async sampleRows(from: number, count: number): Promise<Sample[]> {
    return (await this.#samples?.rows(from, count)) ?? [];
  }

  cancel(channel: Channel): void {
    this.#running.get(channel)?.abort();
  }

  #open(): Capture {
    if (!this.#capture) throw new DOMException("no capture is open", "AbortError");
    return this.#capture;
  }

  #begin(channel: Channel, report: OnProgress): Control {
    this.cancel(channel);
    const controller = new AbortController();
    this.#running.set(channel, controller);
    let reported = 0;
    const onProgress = (share: number): void => void (share - reported >= 0.01 && report((reported = share)));
    return { signal: controller.signal, onProgress };
  }
}
