// The state of the import form. A raw dump of trace bytes, or a trace snapshot (the folder of .ini files and
// buffers that Arm's tools save), lacks what a perf.data would say, such as where each binary was loaded. The
// form asks the user for those details. To import is to convert such an input to a perf.data, the capture.

import { computed, signal } from "@preact/signals";
import type { RawFormat } from "../../importers/raw-dump.ts";
import type { FileRef } from "../../io/platform.ts";
import type { FileOrFolder } from "../service/program-files.ts";
import { capture, type OpenCapture } from "./capture.ts";

export interface ImportRequest {
  /** The raw dump, or the folder or archive that holds the trace snapshot. */
  input: FileOrFolder;
  /** What a raw dump seems to hold. A trace snapshot describes itself, and has no guess. */
  guess?: RawFormat;
  /** The binaries that can be given a load address. */
  files: FileRef[];
  /** The values of the form's fields when it was last submitted, by their names. */
  answers?: Record<string, string>;
}

/** The import whose form is on the screen. */
export const pendingImport = signal<ImportRequest>();

const lastImport = signal<{ request: ImportRequest; capture?: OpenCapture }>();

/** The import that the open capture was made from, if any. */
export const currentImport = computed(() =>
  lastImport.value?.capture === capture.value ? lastImport.value?.request : undefined,
);

/** Notes that the open capture was made from this import, so that its form can be shown again. */
export function rememberImport(request: ImportRequest): void {
  lastImport.value = { request, capture: capture.peek() };
}

/** Shows the form with more binaries. An added file replaces an earlier one of the same name. */
export function showImportForm(request: ImportRequest, addedFiles: FileRef[]): void {
  const filesByName = new Map([...request.files, ...addedFiles].map((file) => [file.name, file]));
  pendingImport.value = { ...request, files: [...filesByName.values()] };
}
