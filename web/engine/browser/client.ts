import { type Remote, wrap } from "comlink";
import { installErrorTransfer } from "../transfer-errors.ts";
import type { Service } from "./service.ts";
import { failureOf } from "./threads.ts";

let connection: { service: Remote<Service>; failure: Promise<never> } | undefined;

/** Calls the engine, which starts on first use. The call fails, and does not hang, if its worker does. */
export function callEngine<Result>(call: (service: Remote<Service>) => Promise<Result>): Promise<Result> {
  if (!connection) {
    installErrorTransfer();
    const thread = new Worker(new URL("./coordinator.ts", import.meta.url), { type: "module" });
    connection = { service: wrap<Service>(thread), failure: failureOf(thread) };
  }
  const { service, failure } = connection;
  return new Promise((resolve, reject) => {
    waiting.add(reject);
    failure.catch(rejectAll);
    call(service)
      .then(resolve, reject)
      .finally(() => waiting.delete(reject));
  });
}

/** Racing each call with the failure would keep every result alive for as long as the worker lives. */
const waiting = new Set<(error: unknown) => void>();

function rejectAll(error: unknown): void {
  for (const reject of waiting) reject(error);
  waiting.clear();
}

export function isCancellation(error: unknown): boolean {
  return error instanceof Error && error.name === "AbortError";
}
