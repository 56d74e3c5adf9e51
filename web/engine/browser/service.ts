import { listedFolder } from "../binaries/folders.ts";
import { Capture, type Health } from "../capture.ts";
import type { Filter } from "../filter.ts";
import type { Control, FileRef, Folder, Host } from "../host.ts";
import type { CaptureInfo } from "../info.ts";
import { type InputKind, kindOf } from "../inputs.ts";
import { type Insight, insightsOf } from "../insights.ts";
import { type CallTree, invert } from "../queries/call-tree.ts";
import type { SampleList, SampleOrder } from "../queries/sample-list.ts";
import type { Sample } from "../queries/samples.ts";
import type { Summary } from "../queries/summary.ts";

export interface Answer {
  summary: Summary;
  insights: Insight[];
  health: Health;
}

export interface Binaries {
  files: FileRef[];
  /** A file's name is its path below the folder. */
  folders: { name: string; files: FileRef[] }[];
}

/** A new job cancels the one before it on the same channel. */
export type Channel = "open" | "whole" | "selection" | "samples";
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

  async addBinaries({ files, folders }: Binaries): Promise<void> {
    await this.#open().addBinaries([
      ...files,
      ...folders.map((folder): Folder => listedFolder(folder.name, folder.files)),
    ]);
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
      insights: insightsOf(summary),
      health: capture.health(),
    });
    const options = {
      ...this.#begin(channel, onProgress),
      stacks: true,
      onPartial: (partial: Summary) => onPartial(answer(partial)),
    };
    return answer(await capture.summary(filter, options));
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
