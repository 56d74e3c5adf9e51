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
import { InputError } from "../../base/input-error.ts";
import type { ByteSource } from "../byte-source.ts";
import { normalize } from "../folders.ts";
import type { FileRef, Folder, Host } from "../host.ts";

/** Beyond this, a folder is searched by path and by build-ID tree only. */
const MAX_LISTED = 100_000;
const LARGEST_READ = 1 << 30;

const CAUSES: Record<string, [cause: string, fix: string] | undefined> = {
  ENOENT: ["it does not exist", "Check the path."],
  ENOTDIR: ["it does not exist", "Check the path."],
  EACCES: [
    "permission is denied",
    "perf writes files that only their owner can read. Change the owner, or copy the file.",
  ],
};

export function cannotRead(name: string, error: unknown): InputError {
  const { code = "", message } = error as NodeJS.ErrnoException;
  const [cause, fix] = CAUSES[code] ?? [message, "Check the file, and try again."];
  return new InputError(`Cannot read ${name}: ${cause}.`, fix);
}

/** Reads are synchronous: from the page cache that is faster than a turn through the thread pool. */
export function openFile({ name, location, start, size }: FileRef): ByteSource {
  if (!("path" in location)) throw new TypeError(`${name} is not a local file`);
  const changed = (how: string): InputError =>
    new InputError(
      `${name} ${how} since it was opened.`,
      "Wait until nothing writes to it, or work on a copy, and open it again.",
    );
  const read = (offset: number, target: Uint8Array): void => {
    const descriptor = openSync(location.path, "r");
    try {
      for (let done = 0; done < target.length;) {
        const count = readSync(
          descriptor,
          target,
          done,
          Math.min(target.length - done, LARGEST_READ),
          start + offset + done,
        );
        if (count === 0) throw changed("has shrunk");
        done += count;
      }
      if (location.modified !== undefined && fstatSync(descriptor).mtimeMs !== location.modified)
        throw changed("has changed");
    } finally {
      closeSync(descriptor);
    }
  };
  return {
    size,
    readInto(offset, target) {
      try {
        return Promise.resolve(read(offset, target));
      } catch (error) {
        if (error instanceof InputError) return Promise.reject(error);
        const isGone = (error as NodeJS.ErrnoException).code === "ENOENT" && location.modified !== undefined;
        return Promise.reject(isGone ? changed("has been moved or deleted") : cannotRead(name, error));
      }
    },
  };
}

export function fileAt(path: string, size: number, name = path): FileRef {
  const modified = quietly(() => statSync(path).mtimeMs);
  return { name, location: { path: resolve(path), modified }, start: 0, size };
}

export function quietly<Result>(step: () => Result): Result | undefined {
  try {
    return step();
  } catch {
    return undefined;
  }
}

export function folderAt(root: string): Folder {
  const known = new Map<string, FileRef | null>();
  const find = (path: string): FileRef | null =>
    getOrAdd(known, path, () => {
      const status = quietly(() => statSync(path, { throwIfNoEntry: false }));
      return status?.isFile() ? fileAt(path, status.size) : null;
    });

  function list(): FileRef[] {
    const files: FileRef[] = [];
    const folders = [root];
    let entries = 0;
    for (const folder of folders) {
      // The kernel's own file systems hold no binaries, and reading some of their files blocks.
      if (/^\/(proc|sys|dev)$/.test(resolve(folder))) continue;
      for (const entry of quietly(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
        if (++entries > MAX_LISTED) return files;
        const path = join(folder, entry.name);
        const file = entry.isDirectory() ? void folders.push(path) : find(path);
        if (file) files.push(file);
      }
    }
    return files;
  }
  return {
    name: root,
    find: (path) => Promise.resolve(find(join(root, normalize(path))) ?? undefined),
    list: () => Promise.resolve(list()),
    pathOf: ({ name }) => relative(root, name),
  };
}

export function statusOf(path: string): Stats {
  try {
    return statSync(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
}

/** What cannot seek is spooled. So is a file of no size, as those in /proc seem to be. */
export async function placeAt(host: Host, path: string): Promise<FileRef | Folder> {
  const status = statusOf(path);
  try {
    accessSync(path, constants.R_OK);
  } catch (error) {
    throw cannotRead(path, error);
  }
  if (status.isDirectory()) return folderAt(path);
  const isStream = status.isFIFO() || (status.isFile() && status.size === 0);
  return isStream ? host.spool(path, createReadStream(path)) : fileAt(path, status.size);
}
