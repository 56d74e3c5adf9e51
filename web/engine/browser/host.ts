import { wrap } from "comlink";
import inspectorUrl from "#wasm/inspector.wasm?url";
import wasmUrl from "#wasm/sightline.wasm?url";
import { InputError } from "../../perf/source.ts";
import type { PieceWorker } from "../decode/piece-worker.ts";
import type { FileRef, Host, WorkerHandle } from "../host.ts";
import { blobFile, openFile } from "./files.ts";
import { failureOf } from "./threads.ts";

function startWorker(): WorkerHandle {
  const thread = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  return { worker: wrap<PieceWorker>(thread), failure: failureOf(thread), stop: () => thread.terminate() };
}

/** A browser keeps large Blobs on disk. */
async function spool(name: string, chunks: AsyncIterable<Uint8Array>): Promise<FileRef> {
  const parts: Blob[] = [];
  for await (const chunk of chunks) parts.push(new Blob([chunk as Uint8Array<ArrayBuffer>]));
  return blobFile(name, new Blob(parts));
}

/** Not streamed, because that fails on servers that do not know the type of a .wasm file. */
function compile(url: string): Promise<WebAssembly.Module> {
  return fetch(url)
    .then(async (response) => WebAssembly.compile(await response.arrayBuffer()))
    .catch(() => {
      throw new InputError(
        "A part of Sightline could not be loaded.",
        "Reload the page, in a browser from 2024 or later.",
      );
    });
}

export async function browserHost(): Promise<Host> {
  return {
    module: await compile(wasmUrl),
    inspectorModule: () => compile(inspectorUrl),
    cores: navigator.hardwareConcurrency,
    open: openFile,
    startWorker,
    spool,
  };
}
