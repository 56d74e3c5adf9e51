// Starts the Web Workers in which captures are indexed and decoded, and reports when a worker fails. The
// workers are classic scripts and not ES modules, because a page that was opened from a file: URL cannot
// start a worker that is a module.

import { InputError } from "../../base/input-error.ts";

/**
 * A file of Sightline's build, which is a script or a WebAssembly module, given by its URL or by its bytes.
 */
export type EngineAsset = string | Blob;

/** The object URL of each script. These URLs are never revoked, so each is made once and then reused. */
const blobUrls = new WeakMap<Blob, string>();

export function startThread(script: EngineAsset): Worker {
  if (typeof script === "string") return new Worker(script);
  const url = blobUrls.get(script) ?? URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  blobUrls.set(script, url);
  return new Worker(url);
}

/** Returns a promise that rejects when the worker cannot be loaded or dies, and that never resolves. */
export function watchForFailure(thread: Worker): Promise<never> {
  return new Promise((_, reject) => {
    thread.addEventListener("error", ({ message }) => {
      const problem = message ? `has failed: ${message}` : "could not be loaded";
      reject(new InputError(`A part of Sightline ${problem}.`, "Reload the page."));
    });
  });
}
