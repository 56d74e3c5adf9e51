/** A raw dump or a trace snapshot, and what the user says about it. */
import { computed, signal } from "@preact/signals";
import type { RawGuess } from "../../importers/raw.ts";
import type { FileRef } from "../../io/host.ts";
import type { FileOrFolder } from "../service/capture-service.ts";
import { capture, type OpenCapture } from "./capture.ts";

export interface ImportRequest {
  input: FileOrFolder;
  /** None for a snapshot, which describes itself. */
  guess?: RawGuess;
  /** The binaries that can be given an address. */
  files: FileRef[];
  /** The form's fields as they were last sent, by their names. */
  answers?: Record<string, string>;
}

/** The one whose form is shown. */
export const pendingImport = signal<ImportRequest>();
const last = signal<{ job: ImportRequest; into?: OpenCapture }>();
/** The one that the open capture was made of. */
export const currentImport = computed(() =>
  last.value?.into === capture.value ? last.value?.job : undefined,
);

export function rememberImport(job: ImportRequest): void {
  last.value = { job, into: capture.peek() };
}

/** Shows the form with these files too. One replaces another of its name. */
export function showImportForm(job: ImportRequest, files: FileRef[]): void {
  pendingImport.value = {
    ...job,
    files: [...new Map([...job.files, ...files].map((file) => [file.name, file])).values()],
  };
}
