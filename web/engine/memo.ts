// A cache of asynchronous results, so that several queries on a capture can share one result, also while it
// is still being worked out. Each caller that waits is represented by its `Control`, which has its abort
// signal and its progress callback. Every waiter gets the progress, and can be cancelled by itself. The
// shared work is cancelled only when no waiter is left.

import { getOrAdd } from "../base/collections.ts";
import type { Control } from "../base/control.ts";

interface SharedWork {
  result: Promise<unknown>;
  /**
   * Aborts when the work is cancelled or has failed. Such work is started again when it is next asked for.
   */
  controller: AbortController;
  waiters: Set<Control>;
  /** Whether the work has succeeded. */
  isDone: boolean;
}

/** Work outlives its last waiter by this long, as what the page shows next often needs the same result. */
const GRACE_MS = 250;

/** Results are kept in named groups, each of which holds at most `capacity` of them. */
type MemoGroup = readonly [name: string, capacity: number];

export class Memo {
  /** Each group has its work by key, with the most recently used last. */
  private readonly groups = new Map<string, Map<string, SharedWork>>();

  /** Returns the result for `key`, which is compared as JSON. If there is none yet, `make` works it out. */
  async get<Result>(
    [groupName, capacity]: MemoGroup,
    key: unknown,
    control: Control,
    make: (control: Control) => Promise<Result>,
  ): Promise<Result> {
    control.signal?.throwIfAborted();
    const group = getOrAdd(this.groups, groupName, () => new Map<string, SharedWork>());
    const keyText = JSON.stringify(key, (_, value: unknown) =>
      typeof value === "bigint" ? `${value}n` : value,
    );
    const known = group.get(keyText);
    const work = known && !known.controller.signal.aborted ? known : startWork(make);
    // A Map keeps the order of insertion, so this moves the key to the end. The loop drops the oldest keys.
    group.delete(keyText);
    group.set(keyText, work);
    for (const oldestKey of group.keys()) {
      if (group.size > capacity) group.delete(oldestKey);
    }
    // The control is copied, so that two calls with the same one count as two waiters.
    return (work.isDone ? work.result : waitFor(work, { ...control })) as Promise<Result>;
  }

  /** Forgets all results, and cancels all work. */
  clear(): void {
    for (const group of this.groups.values()) {
      for (const { controller } of group.values()) controller.abort();
    }
    this.groups.clear();
  }
}

function startWork(make: (control: Control) => Promise<unknown>): SharedWork {
  const controller = new AbortController();
  const waiters = new Set<Control>();
  const onProgress = (share: number): void => waiters.forEach((waiter) => waiter.onProgress?.(share));
  const work = {
    result: make({ signal: controller.signal, onProgress }),
    controller,
    waiters,
    isDone: false,
  };
  work.result.then(
    () => {
      work.isDone = true;
    },
    () => controller.abort(),
  );
  return work;
}

function cancelIfAbandoned(work: SharedWork): void {
  if (work.waiters.size === 0 && !work.isDone) work.controller.abort();
}

function waitFor(work: SharedWork, waiter: Control): Promise<unknown> {
  const { signal } = waiter;
  return new Promise((resolve, reject) => {
    function leave(): void {
      reject(signal?.reason as Error);
      work.waiters.delete(waiter);
      setTimeout(cancelIfAbandoned, GRACE_MS, work);
    }
    work.waiters.add(waiter);
    signal?.addEventListener("abort", leave);
    void work.result.then(resolve, reject).finally(() => {
      signal?.removeEventListener("abort", leave);
      work.waiters.delete(waiter);
    });
  });
}
