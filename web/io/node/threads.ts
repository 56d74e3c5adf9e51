import { Worker } from "node:worker_threads";
import { wrap } from "comlink";
import nodeEndpoint from "comlink/dist/esm/node-adapter.mjs";
import type { WorkerHandle } from "../host.ts";

type Methods = Record<string, (...args: unknown[]) => Promise<unknown>>;

const early: WorkerHandle<Methods>[] = [];

/** A thread keeps the process alive only while it is being waited for. */
function newThread(script: URL): WorkerHandle<Methods> {
  // Some of the options that a program may have been started with, such as --input-type, stop a worker.
  const thread = new Worker(script, { execArgv: [] });
  const failure = new Promise<never>((_, reject) => thread.on("error", reject));
  failure.catch(() => {});
  const remote = wrap<Methods>(nodeEndpoint(thread));
  // Only now, because listening to it undoes this.
  thread.unref();
  let calls = 0;
  function awaited<Result>(call: Promise<Result>): Promise<Result> {
    if (calls++ === 0) thread.ref();
    return call.finally(() => --calls || thread.unref());
  }
  const worker = new Proxy<Methods>(
    {},
    {
      get:
        (_, method: string) =>
        (...args: unknown[]) =>
          awaited(remote[method](...args)),
    },
  );
  return { worker, failure, stop: () => void thread.terminate() };
}

/** A thread takes as long to start as the rest of the program does to load. */
export function startEarly(script: URL, count: number): void {
  while (early.length < count) early.push(newThread(script));
}

export function startThread<Service>(script: URL): WorkerHandle<Service> {
  return (early.shift() ?? newThread(script)) as WorkerHandle<Service>;
}
