// Helpers for paths and for the folders in which binaries and source files are looked for. The paths come from captures,
// archives and debug information, so they are handled as text with "/" between the parts, on every platform.

import { getOrAdd } from "../base/collections.ts";
import type { FileRef, Folder } from "./host.ts";

/** This limit ends a cycle of symbolic links. */
const MAX_FOLLOWED_LINKS = 32;

const SOURCE_EXTENSION =
  /\.([ch](c|h|pp|xx|\+\+)?|inc|inl|ipp|tcc|def|s|asm|rs|go|zig|swift|mm?|f(or|\d\d)?|cu|ad[bs]|d)$/i;
/** The headers of the C++ standard library have no extension. */
const EXTENSIONLESS_HEADER = /\/include\/[^.]*$/i;

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Resolves `.` and `..`, and drops a leading slash. The result never leads out of the folder that it is relative to. */
export function normalizePath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** Normalizes a path that can have the backslashes of Windows. */
export const normalizeForeignPath = (path: string): string => normalizePath(path.replaceAll("\\", "/"));

/** Tells whether a path looks like that of a source file in a compiled language. */
export const isSourceFilePath = (path: string): boolean =>
  SOURCE_EXTENSION.test(path) || EXTENSIONLESS_HEADER.test(path);

/** Counts the parts that two paths have in common at their ends. */
export function countSharedTrailingParts(a: string, b: string): number {
  const partsOfA = a.split("/").reverse();
  const partsOfB = b.split("/").reverse();
  const firstDifference = partsOfA.findIndex((part, n) => part !== partsOfB[n]);
  return firstDifference < 0 ? partsOfA.length : firstDifference;
}

/** Makes a folder of files whose names are their paths. `links` maps the paths of symbolic links to their targets. */
export function folderOfFiles(
  name: string,
  files: FileRef[],
  links: ReadonlyMap<string, string> = new Map(),
): Folder {
  const filesByPath = new Map(files.map((file) => [normalizePath(file.name), file]));

  function resolve(path: string, followedLinks = 0): FileRef | undefined {
    const parts = normalizePath(path).split("/");
    // Any leading part of the path can be a link.
    for (let length = 1; length <= parts.length && followedLinks < MAX_FOLLOWED_LINKS; length++) {
      const target = links.get(parts.slice(0, length).join("/"));
      if (target === undefined) continue;
      const base = target.startsWith("/") ? [] : parts.slice(0, length - 1);
      return resolve([...base, target, ...parts.slice(length)].join("/"), followedLinks + 1);
    }
    return filesByPath.get(parts.join("/"));
  }

  return { name, find: (path) => Promise.resolve(resolve(path)), list: () => Promise.resolve(files) };
}

/** Finds files by their base names, and lists each folder only once. It ignores letter case, which copying can change. */
export class FilesByName {
  private readonly listings = new Map<Folder, Promise<Map<string, FileRef[]>>>();

  /** Returns the files of a folder, by their base names in lower case. */
  listingOf(folder: Folder): Promise<Map<string, FileRef[]>> {
    return getOrAdd(this.listings, folder, async () => {
      const filesByName = new Map<string, FileRef[]>();
      for (const file of await folder.list()) {
        getOrAdd(filesByName, baseName(file.name).toLowerCase(), () => []).push(file);
      }
      return filesByName;
    });
  }

  /** Returns the files of a folder that have this base name. The files whose letter case matches come first. */
  async named(folder: Folder, name: string): Promise<FileRef[]> {
    const files = (await this.listingOf(folder)).get(name.toLowerCase()) ?? [];
    const hasSameCase = (file: FileRef): boolean => baseName(file.name) === name;
    return [...files.filter(hasSameCase), ...files.filter((file) => !hasSameCase(file))];
  }
}
