/** A raw dump or a trace snapshot, and what the user says about it. */
import { signal } from "@preact/signals";
import type { Place } from "../../engine/browser/service.ts";
import type { FileRef } from "../../engine/host.ts";
import type { RawGuess } from "../../engine/import/raw.ts";

export interface Import {
  place: Place;
  /** None for a snapshot, which describes itself. */
  guess?: RawGuess;
  /** The binaries that can be given an address. */
  files: FileRef[];
  /** The form's fields as they were last sent, by their names. */
  answers?: Record<string, string>;
}

/** The one whose form is shown. */
export const asked = signal<Import>();
/** The one that was opened last, with its capture's fingerprint. */
export const imported = signal<Import & { fingerprint?: string }>();

/** Shows the form with these files too. One replaces another of its name. */
export function addToImport(job: Import, files: FileRef[]): void {
  asked.value = {
    ...job,
    files: [...new Map([...job.files, ...files].map((file) => [file.name, file])).values()],
  };
}
