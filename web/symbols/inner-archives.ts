// Adds the archives that lie inside the user's folders to the search path for binaries. Unpacking is slow, so
// the search calls `open` only after a binary has turned out to be missing.
//
// The core, our C++ compiled to WebAssembly, has the decompressors. A finding is a problem of a capture, with
// its fix, as the user is shown it.

import { InputError } from "../base/input-error.ts";
import type { Core } from "../core/module.ts";
import { isNestedTooDeep } from "../io/archives/archives.ts";
import type { FileRef, Folder, Platform } from "../io/platform.ts";
import type { Finding } from "../perf/finding.ts";
import { detectInputKind } from "./file-kinds.ts";
import { archiveAsFolder, damagedArchive, pathDepth } from "./user-files.ts";
import type { SearchPath } from "./search-path.ts";

const ARCHIVE_NAME = /\.(tar(\.\w+)?|t[gbx]z2?|tzst|zip)$/i;
/** If a folder has more archives than this, only the archives nearest to its top are opened. */
const MAX_ARCHIVES_PER_FOLDER = 20;

export class InnerArchives {
  private readonly searchedFolders = new Set<Folder>();
  private hasOpenedAny = false;
  /** Settles when the latest call of `open` is done. Calls wait for each other. */
  private latestCall = Promise.resolve();

  constructor(
    private readonly platform: Platform,
    private readonly core: Core,
    private readonly searchPath: SearchPath,
    private readonly findings: Finding[],
  ) {}

  /**
   * Opens the archives that are not open yet. Returns whether any has been opened, by this call or an earlier
   * call.
   */
  async open(): Promise<boolean> {
    const call = this.latestCall.then(() => this.searchNewFolders());
    this.latestCall = call.catch(() => {});
    await call;
    return this.hasOpenedAny;
  }

  private async searchNewFolders(): Promise<void> {
    // The loop also reaches the folders that it appends, and so opens archives within archives.
    for (const folder of this.searchPath.userFolders) {
      if (this.searchedFolders.has(folder)) continue;
      this.searchedFolders.add(folder);
      for (const archive of await this.unopenedArchivesIn(folder)) {
        const opened = await this.tryToOpen(archive);
        if (!opened) continue;
        this.hasOpenedAny = true;
        this.searchPath.userFolders.push(opened);
      }
    }
  }

  private async unopenedArchivesIn(folder: Folder): Promise<FileRef[]> {
    const filesByName = await this.searchPath.byName.listingOf(folder);
    const isOpen = (name: string): boolean =>
      this.searchPath.userFolders.some((given) => given.name === name);
    return [...filesByName.values()]
      .flat()
      .filter(({ name }) => ARCHIVE_NAME.test(name) && !isOpen(name))
      .sort((a, b) => pathDepth(a) - pathDepth(b))
      .slice(0, MAX_ARCHIVES_PER_FOLDER);
  }

  /** The user has not named this archive, so a failure is only reported, and does not stop the search. */
  private async tryToOpen(file: FileRef): Promise<Folder | undefined> {
    try {
      if ((await detectInputKind(this.platform, file)) !== "archive" || isNestedTooDeep(file))
        return undefined;
      return await archiveAsFolder(this.platform, this.core, file, this.findings);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.findings.push({
        ...damagedArchive(file.name, /* readableFileCount */ 0),
        message: error.message,
        fix: error.fix,
      });
      return undefined;
    }
  }
}
