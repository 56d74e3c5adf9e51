// Finds the capture in what the user has opened, which can be a file, a folder or an archive. The page, the
// command line and the library call it before they read anything else. The capture can be a perf.data, a
// bundle (Sightline's zip of a perf.data with its binaries), or a trace snapshot (the folder that Arm's
// debuggers save, with snapshot.ini as its index), which is converted to a perf.data.
//
// The folders and archives around the capture are returned as `searchEntries`, to be searched for binaries.
// `findings` are problems to show to the user. The `core` is Sightline's C++ compiled to WebAssembly.

import { compare } from "../base/collections.ts";
import type { Core } from "../core/module.ts";
import { isNestedTooDeep } from "../io/archives/archives.ts";
import { baseName } from "../io/folders.ts";
import type { FileRef, Folder, Platform } from "../io/platform.ts";
import type { Finding } from "../perf/finding.ts";
import { type InputKind, detectInputKind } from "../symbols/file-kinds.ts";
import { archiveAsFolder, pathDepth } from "../symbols/user-files.ts";
import type { FoundCapture } from "./found-capture.ts";
import type { BinaryPlacement } from "./memory-map.ts";
import { importSnapshot } from "./snapshot.ts";
import { joinThreadFiles } from "./thread-files.ts";

/** If a folder has more files than this, only the first files in the order of `byLikelihood` are examined. */
const MAX_EXAMINED_FILES = 500;
/** perf renames the previous recording to perf.data.old. */
const OLD_RECORDING = /\.old(\/|$)/i;
/**
 * A file of this name is taken for the index of a trace snapshot, whatever its first bytes look like and even
 * if it cannot be read.
 */
const SNAPSHOT_INDEX_NAME = /(^|\/)snapshot\.ini$/i;
/** Kernel modules, APKs and JARs are compressed too, but hold neither a capture nor a folder of binaries. */
const PACKAGED_CODE_NAME = /\.(ko\.\w+|apk|jar)$/i;
const TARBALL_NAME = /\.t(ar|gz|bz|xz)/i;
const CAPTURE_LIKE_NAME = /perf|\.data/i;

interface ExaminedFile {
  file: FileRef;
  kind: InputKind;
}

const isCaptureKind = (kind: InputKind): boolean => kind === "capture" || kind === "bundle";

/**
 * Sorts the likeliest captures first: files without `.old` before those with it, then by depth, then by name.
 */
function byLikelihood(a: FileRef, b: FileRef): number {
  const byAge = Number(OLD_RECORDING.test(a.name)) - Number(OLD_RECORDING.test(b.name));
  return byAge || pathDepth(a) - pathDepth(b) || compare(a.name, b.name);
}

class CaptureSearch {
  constructor(
    private readonly platform: Platform,
    private readonly core: Core,
    private readonly placements?: BinaryPlacement[],
  ) {}

  async inFile(file: FileRef): Promise<FoundCapture | undefined> {
    const kind = await detectInputKind(this.platform, file);
    if (isCaptureKind(kind)) return { capture: file, searchEntries: [], findings: [] };
    if (kind !== "archive") return undefined;
    const archiveFindings: Finding[] = [];
    const folder = await archiveAsFolder(this.platform, this.core, file, archiveFindings);
    const found = await this.inFolder(folder, /* maxLevels */ Infinity);
    found?.findings.push(...archiveFindings);
    return found;
  }

  /**
   * Looks for a perf.data or a bundle, then for a trace snapshot, and then inside archives. Only the first
   * `maxLevels` levels of the folder are searched, counted from the highest level that has a file.
   */
  async inFolder(folder: Folder, maxLevels: number): Promise<FoundCapture | undefined> {
    const files = await folder.list();
    const examined = await this.examine(files, maxLevels);
    const archives = examined
      .filter(
        ({ file, kind }) =>
          kind === "archive" && !isNestedTooDeep(file) && !PACKAGED_CODE_NAME.test(file.name),
      )
      .map(({ file }) => file);
    const searchEntries = [folder, ...archives.filter(({ name }) => TARBALL_NAME.test(name))];

    const capture = examined.find(({ kind }) => isCaptureKind(kind))?.file;
    if (capture) {
      return { capture: await this.wholeCapture(capture, folder, files), searchEntries, findings: [] };
    }

    const snapshotIndex = examined.find(
      ({ file, kind }) => kind === "snapshot" || SNAPSHOT_INDEX_NAME.test(file.name),
    );
    if (snapshotIndex) {
      const found = await importSnapshot(
        this.platform,
        this.core,
        folder,
        snapshotIndex.file,
        this.placements,
      );
      return { ...found, searchEntries: [...found.searchEntries, folder] };
    }

    for (const archive of archives) {
      // A sysroot is full of compressed files, and none of them is a capture. So an archive is unpacked only
      // if it is the only file, or if its name suggests a capture.
      if (files.length > 1 && !CAPTURE_LIKE_NAME.test(baseName(archive.name))) continue;
      const found = await this.inFile(archive);
      if (!found) continue;
      return {
        ...found,
        searchEntries: [...found.searchEntries, ...searchEntries.filter((entry) => entry !== archive)],
      };
    }
    return undefined;
  }

  /** Finds out the kinds of the likeliest files. A file that cannot be read is of the kind "other". */
  private examine(files: FileRef[], maxLevels: number): Promise<ExaminedFile[]> {
    const minDepth = files.reduce((depth, file) => Math.min(depth, pathDepth(file)), Infinity);
    const likeliest = files
      .filter((file) => pathDepth(file) < minDepth + maxLevels)
      .sort(byLikelihood)
      .slice(0, MAX_EXAMINED_FILES);
    return Promise.all(
      likeliest.map(async (file) => ({
        file,
        kind: await detectInputKind(this.platform, file).catch(() => "other" as const),
      })),
    );
  }

  /**
   * With `--kcore` or `--threads`, perf writes a folder in which the capture is called `data`. Such a capture
   * is named after its folder, and is joined with the files `data.0`, `data.1` and so on.
   */
  private async wholeCapture(capture: FileRef, folder: Folder, files: FileRef[]): Promise<FileRef> {
    if (baseName(capture.name) !== "data") return { ...capture };
    const threadFiles = files
      .filter(({ name }) => name.startsWith(capture.name) && /^\.\d+$/.test(name.slice(capture.name.length)))
      .sort((a, b) => compare(a.name, b.name));
    const whole = threadFiles.length ? await joinThreadFiles(this.platform, capture, threadFiles) : capture;
    return { ...whole, name: capture.name.split("/").at(-2) ?? baseName(folder.name) };
  }
}

/**
 * Searches an archive to any depth, but only the top of a folder. `placements` are binaries that the user has
 * given with their load addresses, and matter only for a trace snapshot. Returns undefined if there is no
 * capture.
 */
export function findCapture(
  platform: Platform,
  core: Core,
  input: FileRef | Folder,
  placements?: BinaryPlacement[],
): Promise<FoundCapture | undefined> {
  const search = new CaptureSearch(platform, core, placements);
  const isFolder = "list" in input;
  return isFolder ? search.inFolder(input, /* maxLevels */ 1) : search.inFile(input);
}
