// The search path: the folders, archives and debuginfod servers in which a capture's binaries are looked for,
// and the look-ups by path, by name and by build ID that the search makes in them.

import { FilesByName } from "../io/folders.ts";
import type { FileRef } from "../io/platform.ts";
import type { BinaryFolder } from "./binary-folder.ts";

/**
 * What follows `.build-id/xx/yyyy` in a path, where `xx` is the first byte of the ID. perf's cache has
 * "/elf", "/vdso" and "/debug", its older form has no suffix, and GDB's debug folders have ".debug".
 */
const BUILD_ID_SUFFIXES = ["/elf", "/vdso", "", "/debug", ".debug"];
/** Old versions of perf pad a short build ID with zeros to 20 bytes. */
const BUILD_ID_PADDING = /(00000000)+$/;

/** Returns the relative paths under which a folder can keep the files of a build ID. */
export function buildIdPaths(buildId: string, suffixes = BUILD_ID_SUFFIXES): string[] {
  const paths: string[] = [];
  for (const id of new Set([buildId, buildId.replace(BUILD_ID_PADDING, "")])) {
    const stem = `.build-id/${id.slice(0, 2)}/${id.slice(2)}`;
    paths.push(...suffixes.map((suffix) => stem + suffix));
    if (suffixes.includes(".debug")) paths.push(`usr/lib/debug/${stem}.debug`);
  }
  return paths;
}

/** Yields the files that exist at any of the paths, folder by folder. */
export async function* filesAt(folders: readonly BinaryFolder[], paths: string[]): AsyncGenerator<FileRef> {
  for (const folder of folders) {
    for (const path of paths) {
      const file = await folder.find(path);
      if (file) yield file;
    }
  }
}

export async function firstFileAt(
  folders: readonly BinaryFolder[],
  paths: string[],
): Promise<FileRef | undefined> {
  for await (const file of filesAt(folders, paths)) return file;
  return undefined;
}

export class SearchPath {
  /**
   * The folders that the user has given. The folders that were added last come first, so that the user can
   * correct a wrong file.
   */
  readonly userFolders: BinaryFolder[] = [];
  /** The debuginfod servers. */
  readonly servers: BinaryFolder[] = [];
  /** Finds files by their base names, and caches the listing of each folder. */
  readonly byName = new FilesByName();

  /**
   * `local` has this machine's own folders, or the files that the browser has kept. A binary from `local`, or
   * from a server, is used only if it has the wanted build ID.
   */
  constructor(readonly local: BinaryFolder[]) {}

  add(folders: BinaryFolder[]): void {
    this.userFolders.unshift(...folders.filter(({ isServer }) => !isServer));
    this.servers.push(...folders.filter(({ isServer }) => isServer));
  }

  /** Returns the base names, in lower case, of the user's files that match a pattern. */
  async namesMatching(pattern: RegExp): Promise<string[]> {
    const listings = await Promise.all(this.userFolders.map((folder) => this.byName.listingOf(folder)));
    const names = listings.flatMap((files) => [...files.keys()].filter((name) => pattern.test(name)));
    return [...new Set(names)];
  }

  /** Returns the user's files that have one of these base names, at any depth. */
  async filesNamed(...names: string[]): Promise<FileRef[]> {
    const files: FileRef[] = [];
    for (const folder of this.userFolders) {
      for (const name of names) files.push(...(await this.byName.named(folder, name)));
    }
    return files;
  }
}
