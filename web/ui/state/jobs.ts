import { signal } from "@preact/signals";
import { proxy } from "comlink";
import type { JobChannel } from "../service/capture-service.ts";
import { callEngine } from "../service/client.ts";
import { reportError } from "./notices.ts";

export interface Job {
  channel: JobChannel;
  label: string;
  share?: number;
  onAbandon?: () => void;
}

/** What is running, oldest first. */
export const jobs = signal<readonly Job[]>([]);

/** How the last job ended that was left without a result. */
export const lastInterruption = signal<"stopped" | "failed">("stopped");
/** Goes up when the user asks for that work to be done again. */
export const retryCount = signal(0);

export interface JobHandle {
  /** False once it has been stopped, or replaced by a newer job on its channel. */
  isCurrent: () => boolean;
  onProgress: (share: number) => void;
  /** `forget` is called if the user stops the job or it fails, so that no earlier result stands for its own. */
  onAbandoned: (forget: () => void) => void;
}

function drop(channel: JobChannel): void {
  jobs.value = jobs.peek().filter((job) => job.channel !== channel);
}

/** Shows a job's progress and its error. `subject` names the file that it is about. */
export async function runJob(
  channel: JobChannel,
  label: string,
  work: (job: JobHandle) => Promise<void>,
  subject?: string,
): Promise<void> {
  const job: Job = { channel, label };
  jobs.value = [...jobs.peek().filter((other) => other.channel !== channel), job];
  const isCurrent = (): boolean => jobs.peek().includes(job);
  const onProgress = proxy((share: number) => {
    job.share = share;
    jobs.value = [...jobs.peek()];
  });
  try {
    await work({ isCurrent, onProgress, onAbandoned: (forget) => (job.onAbandon = forget) });
  } catch (error) {
    if (!isCurrent()) return;
    reportError(error, subject);
    lastInterruption.value = "failed";
    job.onAbandon?.();
  } finally {
    if (isCurrent()) drop(channel);
  }
}

export function stopJob(channel: JobChannel): void {
  if (!jobs.peek().some((job) => job.channel === channel)) return;
  drop(channel);
  callEngine((engine) => engine.cancel(channel)).catch(reportError);
}

export function stopAllJobs(): void {
  lastInterruption.value = "stopped";
  for (const { channel, onAbandon } of jobs.peek()) {
    stopJob(channel);
    onAbandon?.();
  }
}
