// The methods of the page's engine worker that look at a user's files before any capture is open. They tell what each
// file is, find a capture inside a folder or an archive, and turn a raw dump of trace bytes into a capture.

import { loadWasmCore } from "../../core/module.ts";
import { findCapture } from "../../importers/find-capture.ts";
import type { FoundCapture } from "../../importers/found-capture.ts";
import type { BinaryPlacement } from "../../importers/memory-map.ts";
import type { RawSettings } from "../../importers/raw-settings.ts";
import { guessRawFormat, importRawDump, type RawFormat } from "../../importers/raw-dump.ts";
import { openUrlFile } from "../../io/browser/http.ts";
import { folderOfFiles } from "../../io/folders.ts";
import type { FileRef } from "../../io/host.ts";
import { type InputKind, detectInputKind } from "../../symbols/file-kinds.ts";
import type { LazyHost } from "./lazy-host.ts";
import type { FileOrFolder, ProgramFileSet } from "./program-files.ts";
import type { OnProgress, RunningJobs } from "./running-jobs.ts";

/** A capture that was found or imported, with the binaries that came with it. */
export type FoundInput = Omit<FoundCapture, "searchEntries"> & { binaries: ProgramFileSet };

export interface InputFileMethods {
  /** Tells the kind of each file from its first bytes. */
  classifyFiles(files: FileRef[]): Promise<InputKind[]>;
  /** Looks for a capture in a folder or an archive. `placements` give the load addresses of its binaries. */
  findCapture(input: FileOrFolder, placements?: BinaryPlacement[]): Promise<FoundInput | undefined>;
  /** Guesses the format of a raw dump. Returns undefined if the file does not look like one. */
  guessRaw(file: FileRef): Promise<RawFormat | undefined>;
  importRaw(file: FileRef, settings: RawSettings): Promise<FoundInput>;
  /** Returns a file on a web server, ready to be opened. */
  hostedFile(url: string, onProgress: OnProgress): Promise<FileRef>;
}

/** Replaces folders by lists of their files, because their methods cannot be sent to the page. */
async function toPlainData({ searchEntries, ...found }: FoundCapture): Promise<FoundInput> {
  const files = searchEntries.filter((entry) => "location" in entry);
  const folders = searchEntries
    .filter((entry) => "list" in entry)
    .map(async (folder) => ({ name: folder.name, files: await folder.list() }));
  return { ...found, binaries: { files, sources: [], folders: await Promise.all(folders) } };
}

export function inputMethods(lazyHost: LazyHost, jobs: RunningJobs): InputFileMethods {
  return {
    async classifyFiles(files) {
      const host = await lazyHost.get();
      return Promise.all(files.map((file) => detectInputKind(host, file)));
    },

    async findCapture(input, placements) {
      const host = await lazyHost.get();
      const searched = "files" in input ? folderOfFiles(input.name, input.files) : input;
      const found = await findCapture(host, await loadWasmCore(host.module), searched, placements);
      return found && toPlainData(found);
    },

    async guessRaw(file) {
      const host = await lazyHost.get();
      return guessRawFormat(host.open(file));
    },

    async importRaw(file, settings) {
      const host = await lazyHost.get();
      return toPlainData(await importRawDump(host, await loadWasmCore(host.module), file, settings));
    },

    hostedFile: (url, onProgress) => openUrlFile(url, jobs.begin("open", onProgress)),
  };
}
