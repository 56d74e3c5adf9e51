import { type Remote, wrap } from "comlink";
import { failureOf, type Part, startThread } from "../../io/browser/threads.ts";
import { installErrorTransfer } from "../../io/transfer-errors.ts";
import coordinator from "./coordinator.ts?worker&url";
import { embeddedFile, isStandalone } from "./embedded.ts";
import type { PageService } from "./page-service.ts";
import { ENGINE_ASSET_URLS } from "./asset-urls.ts";

type Engine = Remote<PageService>;
type AssetLocations = Record<keyof typeof URLS, Part>;

const URLS = { coordinator, ...ENGINE_ASSET_URLS };

async function loadParts(load: (url: string) => Promise<Part>): Promise<AssetLocations> {
  const entries = Object.entries(URLS).map(async ([name, url]) => [name, await load(url)]);
  return Object.fromEntries(await Promise.all(entries)) as AssetLocations;
}

let parts: Promise<AssetLocations> | undefined;
let connection: Promise<{ engine: Engine }> | undefined;
/** Racing each call with the failure would keep every result alive for as long as the worker lives. */
const waiting = new Set<(error: unknown) => void>();
let failure: Promise<never> | undefined;

function rejectAll(error: unknown): void {
  for (const reject of waiting) reject(error);
  waiting.clear();
}

async function connect(): Promise<{ engine: Engine }> {
  installErrorTransfer();
  const { coordinator, ...others } = await (parts ??= loadParts(
    isStandalone ? embeddedFile : (url) => Promise.resolve(url),
  ));
  const thread = startThread(coordinator);
  failure = failureOf(thread);
  const engine = wrap<PageService>(thread);
  void engine.useParts(others);
  return { engine };
}

/** Calls the engine, which starts on first use. The call fails, and does not hang, if its worker does. */
export function callEngine<Result>(call: (engine: Engine) => Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    waiting.add(reject);
    (connection ??= connect())
      .then(({ engine }) => {
        failure?.catch(rejectAll);
        return call(engine);
      })
      .then(resolve, reject)
      .finally(() => waiting.delete(reject));
  });
}

/** For when a file is about to come. Whatever goes wrong is reported once it does. */
export function warmEngine(): void {
  callEngine((engine) => engine.warm()).catch(() => {});
}

/** An update in another tab removes this version's files, so it takes them into memory first. */
export async function loadAssetsIntoMemory(): Promise<void> {
  const held = await loadParts(async (url) => {
    const response = await fetch(url).catch(() => undefined);
    return response?.ok ? response.blob() : url;
  });
  parts = Promise.resolve(held);
  if (connection) await callEngine((engine) => engine.useParts(held));
}

export function isCancellation(error: unknown): boolean {
  return error instanceof Error && error.name === "AbortError";
}
