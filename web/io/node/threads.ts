// Starts the worker threads that decode trace under Node, and calls their methods through the library
// Comlink. A thread keeps the process alive only while a call to it is pending, so a program ends without
// having to stop its workers.

import { Worker } from "node:worker_threads";
import { wrap } from "comlink";
import nodeEndpoint from "comlink/dist/esm/node-adapter.mjs";
import type { WorkerHandle } from "../platform.ts";

type Methods = Record<string, (...args: unknown[]) => Promise<unknown>>;

/** The threads that were started in advance, and have not been handed out yet. */
const spareThreads: WorkerHandle<Methods>[] = [];

function createThread(script: URL): WorkerHandle<Methods> {
  // Some of the options with which a program may have been started, such as --input-type, would keep a worker
  // from starting.
  const thread = new Worker(script, { execArgv: [] });
  const failure = new Promise<never>((_, reject) => thread.on("error", reject));
  // A thread can fail before anything awaits `failure`, which must not count as an unhandled rejection.
  failure.catch(() => {});
  const remote = wrap<Methods>(nodeEndpoint(thread));
  // `unref` lets the process exit while the thread is idle. The call must follow `wrap`, because `wrap` adds
  // a listener to the thread, which undoes an earlier `unref`.
  thread.unref();

  let pendingCalls = 0;
  function call(method: string, args: unknown[]): Promise<unknown> {
    const result = remote[method](...args);
    if (pendingCalls === 0) thread.ref();
    pendingCalls++;
    return result.finally(() => {
      pendingCalls--;
      if (pendingCalls === 0) thread.unref();
    });
  }

  // Every property of the proxy is a function that calls the worker's method of that name.
  const forwardCalls: ProxyHandler<Methods> = {
    get(_, method: string) {
      return (...args: unknown[]) => call(method, args);
    },
  };
  return {
    worker: new Proxy({}, forwardCalls),
    failure,
    stop() {
      thread.terminate().catch(() => {});
    },
  };
}

/**
 * Starts threads in advance, which `startThread` later hands out. The command line calls this first, because
 * a thread takes as long to start as the rest of the program takes to load.
 */
export function startSpareThreads(script: URL, count: number): void {
  while (spareThreads.length < count) spareThreads.push(createThread(script));
}

export function startThread<Service>(script: URL): WorkerHandle<Service> {
  return (spareThreads.shift() ?? createThread(script)) as WorkerHandle<Service>;
}
