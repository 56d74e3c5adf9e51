// The methods of the page's engine worker that look at a user's files before they are opened as a capture (a
// perf.data). They tell what each file is, find a capture inside a folder or an archive, and turn a raw dump
// of trace bytes into a capture. The page calls them by messages, so their arguments and results are plain
// data.

import { loadWasmCore } from "../../core/module.ts";
import { findCapture } from "../../importers/find-capture.ts";
import type { FoundCapture } from "../../importers/found-capture.ts";
import type { BinaryPlacement } from "../../importers/memory-map.ts";
import type { RawSettings } from "../../importers/raw-settings.ts";
import { guessRawFormat, importRawDump, type RawFormat } from "../../importers/raw-dump.ts";
import { openUrlFile } from "../../io/browser/http.ts";
import { folderOfFiles } from "../../io/folders.ts";
import type { FileRef, Folder } from "../../io/platform.ts";
import { type InputKind, detectInputKind } from "../../symbols/file-kinds.ts";
import type { LazyPlatform } from "./lazy-platform.ts";
import type { FileOrFolder, ProgramFileSet } from "./program-files.ts";
import type { OnProgress, RunningJobs } from "./running-jobs.ts";

/**
 * A capture that was found or converted, with the files that came with it. A `ProgramFileSet` also has a list
 * of source files, which is always empty here.
 */
type FoundInput = Omit<FoundCapture, "searchEntries"> & { binaries: ProgramFileSet };

export interface InputFileMethods {
  /** Tells the kind of each file from its first bytes. */
  classifyFiles(files: FileRef[]): Promise<InputKind[]>;
  /**
   * Looks for a capture in a folder or an archive, and converts one of Arm's trace snapshots (a folder of
   * .ini files and trace buffers) to a capture. `placements` give the load addresses of a trace snapshot's
   * binaries.
   */
  findCapture(input: FileOrFolder, placements?: BinaryPlacement[]): Promise<FoundInput | undefined>;
  /** Guesses the format of a raw dump. Returns undefined if the file does not look like one. */
  guessRaw(file: FileRef): Promise<RawFormat | undefined>;
  /** Converts a raw dump to a capture. `settings` give what the records of a perf.data would have said. */
  importRaw(file: FileRef, settings: RawSettings): Promise<FoundInput>;
  /**
   * Opens a file on a web server, to be read later by HTTP range requests. The file is downloaded whole now
   * only if it is small, or the server gives no ranges or no size. `onProgress` follows that download.
   */
  fileAtUrl(url: string, onProgress: OnProgress): Promise<FileRef>;
}

const isFile = (entry: FileRef | Folder): entry is FileRef => "location" in entry;
const isFolder = (entry: FileRef | Folder): entry is Folder => "list" in entry;

/**
 * Makes a found capture fit to be sent to the page. Its `searchEntries` are the files and folders in which
 * its binaries are to be looked for. A folder has methods, which cannot be sent, so a list of its files
 * replaces it.
 */
async function toPlainData({ searchEntries, ...found }: FoundCapture): Promise<FoundInput> {
  const files = searchEntries.filter(isFile);
  const folders = searchEntries
    .filter(isFolder)
    .map(async (folder) => ({ name: folder.name, files: await folder.list() }));
  return { ...found, binaries: { files, sources: [], folders: await Promise.all(folders) } };
}

export function inputFileMethods(lazyPlatform: LazyPlatform, jobs: RunningJobs): InputFileMethods {
  return {
    async classifyFiles(files) {
      const platform = await lazyPlatform.get();
      return Promise.all(files.map((file) => detectInputKind(platform, file)));
    },

    async findCapture(input, placements) {
      const platform = await lazyPlatform.get();
      const isFolderListing = "files" in input;
      const folderOrArchive = isFolderListing ? folderOfFiles(input.name, input.files) : input;
      const found = await findCapture(
        platform,
        await loadWasmCore(platform.module),
        folderOrArchive,
        placements,
      );
      return found && toPlainData(found);
    },

    async guessRaw(file) {
      const platform = await lazyPlatform.get();
      return guessRawFormat(platform.open(file));
    },

    async importRaw(file, settings) {
      const platform = await lazyPlatform.get();
      return toPlainData(await importRawDump(platform, await loadWasmCore(platform.module), file, settings));
    },

    // `begin` cancels any job named "open" that is still running, and returns the abort signal and the
    // progress callback for a new job, which the page can cancel by that name.
    fileAtUrl: (url, onProgress) => openUrlFile(url, jobs.begin("open", onProgress)),
  };
}
