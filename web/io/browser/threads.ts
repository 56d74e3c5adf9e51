import { InputError } from "../../base/input-error.ts";

/** A script or a module of the engine's: its URL, or its bytes. */
export type Part = string | Blob;

const blobUrls = new WeakMap<Blob, string>();

export function startThread(script: Part): Worker {
  if (typeof script === "string") return new Worker(script);
  const url = blobUrls.get(script) ?? URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  blobUrls.set(script, url);
  return new Worker(url);
}

/** Rejects when a worker cannot be loaded, or dies. */
export function failureOf(thread: Worker): Promise<never> {
  return new Promise((_, reject) => {
    thread.addEventListener("error", ({ message }) => {
      reject(
        new InputError(
          `A part of Sightline ${message ? `has failed: ${message}` : "could not be loaded"}.`,
          "Reload the page.",
        ),
      );
    });
  });
}
