import { InputError } from "../../perf/source.ts";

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
