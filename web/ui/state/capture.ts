/** The open capture, and the answers to the queries that every tab shares. */
import { batch, computed, effect, type Signal, signal, untracked } from "@preact/signals";
import { proxy } from "comlink";
import type { CaptureInfo, Filter } from "../../engine/index.ts";
import type { FileRef } from "../../io/host.ts";
import type { Finding } from "../../perf/finding.ts";
import type { Opened } from "../../share/bundle/read.ts";
import type { View } from "../../share/view.ts";
import type { Answer, Binaries, Sent } from "../service/capture-service.ts";
import { callEngine } from "../service/client.ts";
import { fromColumnBatch, unpackSummary } from "../service/column-batches.ts";
import { attempt, type JobHandle, jobs, runJob, stopAllJobs, stopJob } from "./jobs.ts";
import { reportError } from "./notices.ts";
import { debuginfodUrls } from "./settings.ts";
import { filter, sampled } from "./view.ts";

export interface Origin {
  source?: View["source"];
  /** A demo's. */
  title?: string;
  isRecent?: boolean;
}

export type OpenCapture = CaptureInfo & Pick<Opened, "bundle"> & Origin;

export interface Progressive extends Answer {
  isComplete: boolean;
}

export const capture = signal<OpenCapture>();
/** The binaries that the user has given, which also serve the next capture. */
export const givenBinaries = signal<Binaries[]>([]);
/** The files of the capture that the open one has replaced. */
export const previous = signal<{ file: FileRef; binaries: Binaries[] }>();
let present: typeof previous.value;
/** Without a filter. */
export const whole = signal<Progressive>();
const selection = signal<Progressive>();
export const isPlain = computed(() => !!whole.value?.summary.event);
export const isBusy = computed(() => jobs.value.length > 0);
export const isCounting = computed(() =>
  jobs.value.some(({ channel }) => ["open", "whole", "selection"].includes(channel)),
);
/** Changes when a pass over the whole capture has finished. Other queries wait for that, and then use its cache. */
export const settled = computed(() => (whole.value?.isComplete ? whole.value : undefined));
/** Within the filter. While a new one is decoded, the old answer stays. */
export const answer = computed(() => {
  if (!filter.value) return whole.value;
  return settled.value || isCounting.value ? selection.value : undefined;
});

const received = (sent: Sent): Progressive => ({
  ...sent,
  summary: unpackSummary(sent.summary),
  isComplete: false,
});

function summarize(
  channel: "whole" | "selection",
  within: Filter,
  into: Signal<Progressive | undefined>,
): Promise<void> {
  return runJob(
    channel,
    channel === "whole" ? "Decoding" : "Selecting",
    async ({ isCurrent, onProgress, ifAbandoned }) => {
      // What has been decoded of the whole capture stays, and is marked as a part.
      if (channel === "selection") ifAbandoned(() => (into.value = undefined));
      let isDone = false;
      const show = (next: Progressive): void => void (isCurrent() && (into.value = next));
      const onPartial = proxy((partial: Sent) => void (isDone || show(received(partial))));
      const sent = await callEngine((engine) =>
        engine.summary(channel, { ...within, sampled: sampled.peek() }, onProgress, onPartial),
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

export function decodeWhole(): Promise<void> {
  if (whole.peek()) whole.value = { ...whole.peek()!, isComplete: false };
  return summarize("whole", {}, whole);
}

/** Does again what was stopped or has failed. */
export function resume(): void {
  if (settled.peek()) attempt.value++;
  else void decodeWhole();
}

effect(() => {
  void attempt.value;
  if (filter.value && settled.value) return void summarize("selection", filter.value, selection);
  stopJob("selection");
  if (!filter.value) selection.value = undefined;
});

let shownEvent = sampled.peek();
effect(() => {
  if (sampled.value === shownEvent) return;
  shownEvent = sampled.value;
  untracked(() => {
    if (!whole.value) return;
    whole.value = selection.value = undefined;
    void decodeWhole();
  });
});

/** A smaller file is indexed before a preview of it would be there. */
const MIN_PREVIEWED = 3e9;

/** `onOpen` runs as the new capture replaces the old, which stays if this fails. */
export async function openCapture(
  job: JobHandle,
  file: FileRef,
  binaries: (Binaries | URL)[],
  onOpen: (info: OpenCapture) => Origin,
  notes: Finding[] = [],
): Promise<void> {
  const local = binaries.filter((each): each is Binaries => !(each instanceof URL));
  function show(info: CaptureInfo, first?: Progressive): void {
    for (const { channel } of jobs.peek()) if (channel !== "open") stopJob(channel);
    batch(() => {
      [whole.value, selection.value] = [first, undefined];
      if (info.fingerprint !== capture.peek()?.fingerprint) previous.value = present;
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
      if (first && whole.peek() === first) batch(() => (capture.value = whole.value = undefined));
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
    if (job.isCurrent()) void decodeWhole();
  }
}

export function closeCapture(): void {
  stopAllJobs();
  if (capture.peek()) callEngine((engine) => engine.close()).catch(reportError);
  batch(() => (capture.value = whole.value = selection.value = previous.value = present = undefined));
}
