import { getOrAdd } from "../base/collections.ts";
import type { Control } from "../base/control.ts";

interface Work {
  result: Promise<unknown>;
  controller: AbortController;
  waiters: Set<Control>;
  isDone: boolean;
}

/** Work that no one waits for goes on this long, because the next view often wants the same. */
const GRACE_MS = 250;

/** Results that several queries share, also while they are still being worked out. */
export class Memo {
  private readonly groups = new Map<string, Map<string, Work>>();

  /** A group keeps the results of its last `capacity` keys. */
  async get<Result>(
    [group, capacity]: readonly [name: string, capacity: number],
    key: unknown,
    control: Control,
    make: (control: Control) => Promise<Result>,
  ): Promise<Result> {
    control.signal?.throwIfAborted();
    const works = getOrAdd(this.groups, group, () => new Map<string, Work>());
    const name = JSON.stringify(key, (_, value: unknown) =>
      typeof value === "bigint" ? `${value}n` : value,
    );
    const known = works.get(name);
    const work = known && !known.controller.signal.aborted ? known : start(make);
    works.delete(name);
    works.set(name, work);
    for (const old of works.keys()) if (works.size > capacity) works.delete(old);
    return (work.isDone ? work.result : wait(work, { ...control })) as Promise<Result>;
  }

  clear(): void {
    for (const works of this.groups.values()) for (const { controller } of works.values()) controller.abort();
    this.groups.clear();
  }
}

function start(make: (control: Control) => Promise<unknown>): Work {
  const [controller, waiters] = [new AbortController(), new Set<Control>()];
  const onProgress = (share: number): void => waiters.forEach((waiter) => waiter.onProgress?.(share));
  const work = {
    result: make({ signal: controller.signal, onProgress }),
    controller,
    waiters,
    isDone: false,
  };
  work.result.then(
    () => (work.isDone = true),
    () => controller.abort(),
  );
  return work;
}

function wait(work: Work, control: Control): Promise<unknown> {
  const { signal } = control;
  return new Promise((resolve, reject) => {
    const leave = (): void => {
      reject(signal?.reason as Error);
      work.waiters.delete(control);
      setTimeout(() => work.waiters.size || work.isDone || work.controller.abort(), GRACE_MS);
    };
    work.waiters.add(control);
    signal?.addEventListener("abort", leave);
    void work.result.then(resolve, reject).finally(() => {
      signal?.removeEventListener("abort", leave);
      work.waiters.delete(control);
    });
  });
}
