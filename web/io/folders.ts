// Helpers for paths and for the folders in which binaries and source files are looked for. The paths come
// from captures, archives and debug information, so they are handled as text with "/" between the parts, on
// every platform.
// A Folder is anything in which files can be found by path: a directory, an archive or a server. A FileRef
// describes one file, without holding its contents.

import { getOrAdd } from "../base/collections.ts";
import type { FileRef, Folder } from "./platform.ts";

/** This limit ends a cycle of symbolic links. */
const MAX_FOLLOWED_LINKS = 32;

/**
 * The extensions of C and C++ (.c, .h, .cc, .hpp, .cxx and the like, and the included .inc, .inl, .ipp, .tcc
 * and .def), assembly (.s, .asm), Rust, Go, Zig, Swift, Objective-C (.m, .mm), Fortran (.f, .for, .f90), CUDA
 * (.cu), Ada (.adb, .ads) and D.
 */
const SOURCE_EXTENSION =
  /\.([ch](c|h|pp|xx|\+\+)?|inc|inl|ipp|tcc|def|s|asm|rs|go|zig|swift|mm?|f(or|\d\d)?|cu|ad[bs]|d)$/i;
/** The headers of the C++ standard library have no extension. */
const EXTENSIONLESS_HEADER = /\/include\/[^.]*$/i;

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * Resolves `.` and `..`, and drops a leading slash. The result never leads out of the folder that it is
 * relative to.
 */
export function normalizePath(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/**
 * Like `normalizePath`, but also takes a backslash for a separator. It is for paths that may have been
 * written on Windows, such as those in a zip or in debug information.
 */
export const normalizeWindowsOrPosixPath = (path: string): string =>
  normalizePath(path.replaceAll("\\", "/"));

/** Tells whether a path looks like that of a source file in a compiled language. */
export const isSourceFilePath = (path: string): boolean =>
  SOURCE_EXTENSION.test(path) || EXTENSIONLESS_HEADER.test(path);

/**
 * Counts the parts that two paths have in common at their ends. For "a/src/x.c" and "b/src/x.c", that is 2.
 */
export function countSharedTrailingParts(a: string, b: string): number {
  const partsOfA = a.split("/").reverse();
  const partsOfB = b.split("/").reverse();
  const firstDifference = partsOfA.findIndex((part, n) => part !== partsOfB[n]);
  return firstDifference < 0 ? partsOfA.length : firstDifference;
}

/** Returns a comparator that sorts first the files whose paths end most like `path`. */
export function closestPathFirst(path: string): (a: FileRef, b: FileRef) => number {
  return (a, b) => countSharedTrailingParts(b.name, path) - countSharedTrailingParts(a.name, path);
}

/**
 * Presents a flat list of files, such as the members of an archive, as a Folder. The `name` of each file must
 * be its path within the folder, such as "usr/lib/libc.so.6". `links` maps the path of each symbolic or hard
 * link to its target. Its keys must already be in the form that `normalizePath` returns, because they are
 * looked up as they are. A target that begins with a slash is relative to the top of the folder, and any
 * other to the directory that holds the link.
 */
export function folderOfFiles(
  name: string,
  files: FileRef[],
  links: ReadonlyMap<string, string> = new Map(),
): Folder {
  const filesByPath = new Map(files.map((file) => [normalizePath(file.name), file]));

  function resolve(path: string, followedLinks = 0): FileRef | undefined {
    const parts = normalizePath(path).split("/");
    // Any leading part of the path can be a link, as "lib" in "lib/libc.so.6". The first such part is
    // replaced by its target, and the new path is resolved in turn.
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

/**
 * Finds files by their base names, and lists each folder only once. It ignores letter case, because a file
 * that was copied by way of a case-insensitive file system, such as that of Windows, can arrive with its name
 * in another case than the capture has recorded.
 */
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

  /**
   * Returns the files of a folder that have this base name. The files whose letter case matches come first.
   */
  async named(folder: Folder, name: string): Promise<FileRef[]> {
    const files = (await this.listingOf(folder)).get(name.toLowerCase()) ?? [];
    const hasSameCase = (file: FileRef): boolean => baseName(file.name) === name;
    return [...files.filter(hasSameCase), ...files.filter((file) => !hasSameCase(file))];
  }
}
