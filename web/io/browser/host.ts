import { wrap } from "comlink";
import { InputError } from "../../base/input-error.ts";
import type { Download, FileRef, Host, WorkerHandle } from "../host.ts";
import { blobFile, DOWNLOADS_CACHE, openFile } from "./files.ts";
import { failureOf, type Part, startThread } from "./threads.ts";

/** The engine is handed its parts, so that one HTML file can hold them. */
export type Parts = Record<"core" | "worker", Part> & { inspector: Part | (() => Promise<Part>) };

function startWorker<Service>(script: Part): WorkerHandle<Service> {
  const thread = startThread(script);
  return {
    worker: wrap(thread) as WorkerHandle<Service>["worker"],
    failure: failureOf(thread),
    stop: () => thread.terminate(),
  };
}

/** A browser keeps large Blobs on disk. */
async function spool(name: string, chunks: AsyncIterable<Uint8Array>): Promise<FileRef> {
  const parts: Blob[] = [];
  for await (const chunk of chunks) parts.push(new Blob([chunk as Uint8Array<ArrayBuffer>]));
  return blobFile(name, new Blob(parts));
}

/** Where the browser has no cache for the page, it is downloaded each time. */
async function cached(key: string, source: Download): Promise<FileRef | undefined> {
  const cache = await globalThis.caches?.open(DOWNLOADS_CACHE).catch(() => undefined);
  const url = new URL(`/${key}`, self.origin === "null" ? "http://localhost" : self.origin);
  const keptBlob = await (await cache?.match(url))?.blob();
  const kept = keptBlob && blobFile(key, keptBlob);
  if (
    kept &&
    (await source.check(kept).then(
      () => true,
      () => false,
    ))
  )
    return kept;
  const blob = await (await source.request())?.blob();
  if (!blob) return undefined;
  const file = blobFile(key, blob);
  await source.check(file);
  await cache?.put(url, new Response(blob)).catch(() => {});
  return file;
}

/** Not streamed, because that fails on servers that do not know the type of a .wasm file. */
async function compile(part: Part): Promise<WebAssembly.Module> {
  try {
    return await WebAssembly.compile(await (part instanceof Blob ? part : await fetch(part)).arrayBuffer());
  } catch {
    throw new InputError(
      "A part of Sightline could not be loaded.",
      "Reload the page, in a browser from 2024 or later.",
    );
  }
}

export async function browserHost(parts: Parts): Promise<Host> {
  return {
    module: await compile(parts.core),
    inspectorModule: async () =>
      compile(typeof parts.inspector === "function" ? await parts.inspector() : parts.inspector),
    cores: navigator.hardwareConcurrency,
    open: openFile,
    startWorker: () => startWorker(parts.worker),
    spool,
    cached,
  };
}
