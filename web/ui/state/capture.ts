/** The open capture, and the answers to the queries that every tab shares. */
import { batch, computed, effect, type Signal, signal, untracked } from "@preact/signals";
import { proxy } from "comlink";
import { type Capability, type CaptureInfo, type Filter, shownSource } from "../../engine/index.ts";
import type { FileRef } from "../../io/host.ts";
import type { Finding } from "../../perf/finding.ts";
import type { Opened } from "../../share/bundle/read.ts";
import type { View } from "../../share/view.ts";
import type { PackedSummaryResult, ProgramFileSet, SummaryResult } from "../service/capture-service.ts";
import { callEngine } from "../service/client.ts";
import { fromColumnBatch, unpackSummary } from "../service/column-batches.ts";
import { type JobHandle, jobs, retryCount, runJob, stopAllJobs, stopJob } from "./jobs.ts";
import { reportError } from "./notices.ts";
import { debuginfodUrls } from "./settings.ts";
import { filter, sampledEvent } from "./view.ts";

export interface CaptureOrigin {
  source?: View["source"];
  /** A demo's. */
  title?: string;
  isRecent?: boolean;
}

export type OpenCapture = CaptureInfo & Pick<Opened, "bundle"> & CaptureOrigin;

export interface ProgressiveResult extends SummaryResult {
  isComplete: boolean;
}

export const capture = signal<OpenCapture>();
/** The binaries that the user has given, which also serve the next capture. */
export const givenBinaries = signal<ProgramFileSet[]>([]);
/** The files of the capture that the open one has replaced. */
export const previousCapture = signal<{ file: FileRef; binaries: ProgramFileSet[] }>();
let present: typeof previousCapture.value;
/** Without a filter. */
export const wholeResult = signal<ProgressiveResult>();
const filteredResult = signal<ProgressiveResult>();
/** The source of the data that the page shows: the capture's trace, or its ordinary samples. */
export const currentSource = computed(() => capture.value && shownSource(capture.value, sampledEvent.value));

/** Whether the data that the page shows has a capability. */
export function hasCapability(capability: Capability): boolean {
  return currentSource.value?.has[capability] ?? false;
}

export const isBusy = computed(() => jobs.value.length > 0);
export const isSummarizing = computed(() =>
  jobs.value.some(({ channel }) => ["open", "whole", "selection"].includes(channel)),
);
/** Changes when a pass over the whole capture has finished. Other queries wait for that, and then use its cache. */
export const completeWholeResult = computed(() =>
  wholeResult.value?.isComplete ? wholeResult.value : undefined,
);
/** Within the filter. While a new one is decoded, the old answer stays. */
export const selectionResult = computed(() => {
  if (!filter.value) return wholeResult.value;
  return completeWholeResult.value || isSummarizing.value ? filteredResult.value : undefined;
});

const received = (sent: PackedSummaryResult): ProgressiveResult => ({
  ...sent,
  summary: unpackSummary(sent.summary),
  isComplete: false,
});

function summarize(
  channel: "whole" | "selection",
  within: Filter,
  into: Signal<ProgressiveResult | undefined>,
): Promise<void> {
  return runJob(
    channel,
    channel === "whole" ? "Decoding" : "Selecting",
    async ({ isCurrent, onProgress, onAbandoned: ifAbandoned }) => {
      // What has been decoded of the whole capture stays, and is marked as a part.
      if (channel === "selection") ifAbandoned(() => (into.value = undefined));
      let isDone = false;
      const show = (next: ProgressiveResult): void => void (isCurrent() && (into.value = next));
      const onPartial = proxy((partial: PackedSummaryResult) => void (isDone || show(received(partial))));
      const sent = await callEngine((engine) =>
        engine.summary(channel, { ...within, sampled: sampledEvent.peek() }, onProgress, onPartial),
      );
      isDone = true;
      const [start, { batches }] = [received(sent), sent.summary];
      if (batches) show(start);
      const functions = [...start.summary.functions];
      for (let number = 1; number <= batches && isCurrent(); number++)
        functions.push(
          ...fromColumnBatch(await callEngine((engine) => engine.functionBatch(channel, number))),
        );
      show({ ...start, summary: { ...start.summary, functions }, isComplete: true });
    },
  );
}

export function decodeWholeCapture(): Promise<void> {
  if (wholeResult.peek()) wholeResult.value = { ...wholeResult.peek()!, isComplete: false };
  return summarize("whole", {}, wholeResult);
}

/** Does again what was stopped or has failed. */
export function retryInterruptedWork(): void {
  if (completeWholeResult.peek()) retryCount.value++;
  else void decodeWholeCapture();
}

effect(() => {
  void retryCount.value;
  if (filter.value && completeWholeResult.value)
    return void summarize("selection", filter.value, filteredResult);
  stopJob("selection");
  if (!filter.value) filteredResult.value = undefined;
});

let shownEvent = sampledEvent.peek();
effect(() => {
  if (sampledEvent.value === shownEvent) return;
  shownEvent = sampledEvent.value;
  untracked(() => {
    if (!wholeResult.value) return;
    wholeResult.value = filteredResult.value = undefined;
    void decodeWholeCapture();
  });
});

/** A smaller file is indexed before a preview of it would be there. */
const MIN_PREVIEWED = 3e9;

/** `onOpen` runs as the new capture replaces the old, which stays if this fails. */
export async function openCapture(
  job: JobHandle,
  file: FileRef,
  binaries: (ProgramFileSet | URL)[],
  onOpen: (info: OpenCapture) => CaptureOrigin,
  notes: Finding[] = [],
): Promise<void> {
  const local = binaries.filter((each): each is ProgramFileSet => !(each instanceof URL));
  function show(info: CaptureInfo, first?: ProgressiveResult): void {
    for (const { channel } of jobs.peek()) if (channel !== "open") stopJob(channel);
    batch(() => {
      [wholeResult.value, filteredResult.value] = [first, undefined];
      if (info.fingerprint !== capture.peek()?.fingerprint) previousCapture.value = present;
      present = { file, binaries: local };
      capture.value = { ...info, ...onOpen(info) };
    });
  }
  const preview =
    file.size >= MIN_PREVIEWED ? await callEngine((engine) => engine.preview(file, local)) : undefined;
  const first = preview && received(preview.answer);
  if (preview) show(preview.info, first);
  const info = await callEngine((engine) => engine.open(file, notes, job.onProgress)).catch(
    (error: unknown) => {
      // The engine has no capture behind a preview.
      if (first && wholeResult.peek() === first) batch(() => (capture.value = wholeResult.value = undefined));
      throw error;
    },
  );
  show(info, first);
  try {
    if (!info.bundle) await callEngine((engine) => engine.setServers(debuginfodUrls.peek()));
    for (const each of binaries) {
      if (each instanceof URL) await callEngine((engine) => engine.addHosted(each.href)).catch(reportError);
      else await callEngine((engine) => engine.addBinaries(each));
    }
  } finally {
    if (job.isCurrent()) void decodeWholeCapture();
  }
}

export function closeCapture(): void {
  stopAllJobs();
  if (capture.peek()) callEngine((engine) => engine.close()).catch(reportError);
  batch(
    () =>
      (capture.value =
        wholeResult.value =
        filteredResult.value =
        previousCapture.value =
        present =
          undefined),
  );
}
