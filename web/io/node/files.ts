// Opens files and directories of the local file system under Node, for the command line and the library. A
// file that cannot be read gives an InputError, which tells the user the cause and what to do.
//
// A FileRef describes `size` bytes from `start` on in a file, without holding the file open. A ByteSource
// reads those bytes by ranges, and a Folder finds files by their paths.

import {
  accessSync,
  closeSync,
  constants,
  createReadStream,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  type Stats,
  statSync,
} from "node:fs";
import { join, relative, resolve } from "node:path";
import { getOrAdd } from "../../base/collections.ts";
import { letEventLoopRun } from "../../base/event-loop.ts";
import { InputError } from "../../base/input-error.ts";
import type { ByteSource } from "../byte-source.ts";
import { normalizePath } from "../folders.ts";
import type { FileRef, Folder, Platform, PathLocation } from "../platform.ts";

/**
 * At most this many entries of a directory tree are listed. The files that are left out can still be found by
 * their paths.
 */
const MAX_LISTED_ENTRIES = 100_000;
/** Node refuses a single read of 2 GiB or more. */
const MAX_READ_BYTES = 1 << 30;
/** The kernel's own file systems hold no binaries, and reading some of their files blocks. */
const KERNEL_FILE_SYSTEMS = ["/proc", "/sys", "/dev"];

const EXPLANATIONS_BY_CODE: Record<string, [cause: string, fix: string] | undefined> = {
  ENOENT: ["it does not exist", "Check the path."],
  ENOTDIR: ["it does not exist", "Check the path."],
  EACCES: [
    "permission is denied",
    "perf writes files that only their owner can read. Change the owner, or copy the file.",
  ],
};

function unreadableError(name: string, error: unknown): InputError {
  const { code = "", message } = error as NodeJS.ErrnoException;
  const [cause, fix] = EXPLANATIONS_BY_CODE[code] ?? [message, "Check the file, and try again."];
  return new InputError(`Cannot read ${name}: ${cause}.`, fix);
}

function changedError(name: string, change: string): InputError {
  return new InputError(
    `${name} ${change} since it was opened.`,
    "Wait until nothing writes to it, or work on a copy, and open it again.",
  );
}

/** Returns the result of `step`, or undefined if it throws. */
export function ignoringErrors<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

/**
 * Fills `target` from `fileOffset` on. `modified`, if given, is the modification time that the file must
 * still have. The read is synchronous, because reading from the page cache is faster than a detour through
 * Node's thread pool.
 */
function readFully(
  name: string,
  { path, modified }: PathLocation,
  fileOffset: number,
  target: Uint8Array,
): void {
  const descriptor = openSync(path, "r");
  try {
    let filled = 0;
    while (filled < target.length) {
      const wanted = Math.min(target.length - filled, MAX_READ_BYTES);
      const count = readSync(descriptor, target, filled, wanted, fileOffset + filled);
      if (count === 0) throw changedError(name, "has shrunk");
      filled += count;
    }
    if (modified !== undefined && fstatSync(descriptor).mtimeMs !== modified)
      throw changedError(name, "has changed");
  } finally {
    closeSync(descriptor);
  }
}

function explainReadFailure(name: string, { modified }: PathLocation, error: unknown): InputError {
  if (error instanceof InputError) return error;
  // `modified` is set only for a file that existed when its FileRef was made.
  const isGone = (error as NodeJS.ErrnoException).code === "ENOENT" && modified !== undefined;
  return isGone ? changedError(name, "has been moved or deleted") : unreadableError(name, error);
}

export function openFile({ name, location, start, size }: FileRef): ByteSource {
  if (!("path" in location)) throw new TypeError(`${name} is not a local file`);
  return {
    size,
    async readInto(offset, target) {
      // The read is synchronous, so without this a job that only reads would never see Ctrl-C. The target can
      // be WebAssembly memory, which may move while other work runs, so the read comes first.
      try {
        readFully(name, location, start + offset, target);
      } catch (error) {
        throw explainReadFailure(name, location, error);
      }
      await letEventLoopRun();
    },
  };
}

/** Refers to the file at `path` as it is at this moment, so that reads fail once the file has changed. */
export function fileAt(path: string, size: number, name = path): FileRef {
  const modified = ignoringErrors(() => statSync(path).mtimeMs);
  return { name, location: { path: resolve(path), modified }, start: 0, size };
}

export function folderAt(root: string): Folder {
  /** The result of each look-up. It is null for a path that is no regular file. */
  const filesByPath = new Map<string, FileRef | null>();

  function lookUp(path: string): FileRef | undefined {
    const file = getOrAdd(filesByPath, path, () => {
      const stats = ignoringErrors(() => statSync(path, { throwIfNoEntry: false }));
      return stats?.isFile() ? fileAt(path, stats.size) : null;
    });
    return file ?? undefined;
  }

  function listBreadthFirst(): FileRef[] {
    const files: FileRef[] = [];
    const directories = [root];
    let entryCount = 0;
    // The loop also visits the directories that it appends.
    for (const directory of directories) {
      if (KERNEL_FILE_SYSTEMS.includes(resolve(directory))) continue;
      const entries = ignoringErrors(() => readdirSync(directory, { withFileTypes: true })) ?? [];
      for (const entry of entries) {
        entryCount++;
        if (entryCount > MAX_LISTED_ENTRIES) return files;
        const path = join(directory, entry.name);
        if (entry.isDirectory()) {
          directories.push(path);
          continue;
        }
        const file = lookUp(path);
        if (file) files.push(file);
      }
    }
    return files;
  }

  return {
    name: root,
    find: (path) => Promise.resolve(lookUp(join(root, normalizePath(path)))),
    list: () => Promise.resolve(listBreadthFirst()),
    pathOf: ({ name }) => relative(root, name),
  };
}

/** Calls `stat`, and throws an InputError if that fails. */
export function statOrExplain(path: string): Stats {
  try {
    return statSync(path);
  } catch (error) {
    throw unreadableError(path, error);
  }
}

/** Opens a path that the user has named, which can be a file, a directory or a pipe. */
export async function openFileOrFolder(platform: Platform, path: string): Promise<FileRef | Folder> {
  const stats = statOrExplain(path);
  try {
    accessSync(path, constants.R_OK);
  } catch (error) {
    throw unreadableError(path, error);
  }
  if (stats.isDirectory()) return folderAt(path);
  // A pipe cannot seek, and a file in /proc claims a size of zero, so both are copied to a temporary file.
  const isStream = stats.isFIFO() || (stats.isFile() && stats.size === 0);
  return isStream ? platform.writeTemporaryFile(path, createReadStream(path)) : fileAt(path, stats.size);
}
