import { signal } from "@preact/signals";
import { proxy } from "comlink";
import { callEngine } from "../engine/client.ts";
import type { Channel } from "../../engine/browser/service.ts";
import { reportError } from "./notices.ts";

export interface Job {
  channel: Channel;
  label: string;
  share?: number;
}

/** What is running, oldest first. */
export const jobs = signal<readonly Job[]>([]);

export interface JobHandle {
  /** False once it has been stopped, or replaced by a newer job on its channel. */
  isCurrent: () => boolean;
  onProgress: (share: number) => void;
}

function drop(channel: Channel): void {
  jobs.value = jobs.peek().filter((job) => job.channel !== channel);
}

/** Shows a job's progress and its error. `subject` names the file that it is about. */
export async function runJob(
  channel: Channel,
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
    await work({ isCurrent, onProgress });
  } catch (error) {
    if (isCurrent()) reportError(error, subject);
  } finally {
    if (isCurrent()) drop(channel);
  }
}

export function stopJob(channel: Channel): void {
  if (!jobs.peek().some((job) => job.channel === channel)) return;
  drop(channel);
  callEngine((engine) => engine.cancel(channel)).catch(reportError);
}

export function stopAllJobs(): void {
  for (const { channel } of jobs.peek()) stopJob(channel);
}
