// The binaries and source files that a user gives the page, as plain data that can be sent to the engine's
// worker, and how the worker turns them into a search path for the capture's images (its mapped binaries).

import { folderOfFiles } from "../../io/folders.ts";
import type { FileRef } from "../../io/platform.ts";
import { type Image, imageKey } from "../../perf/tasks.ts";
import type { BinaryFolder, ImageFiles } from "../../symbols/binary-folder.ts";

export interface FolderListing {
  name: string;
  /** The name of each file is its path below the folder. */
  files: FileRef[];
}

export type FileOrFolder = FileRef | FolderListing;

/** The files that were given together, as by one drop. */
export interface ProgramFileSet {
  /**
   * Binaries, debug files and archives. The command `sightline open` has already matched the files that it
   * serves to the capture's images, and sets `serves` to the `imageKey` of the image that a file is for.
   */
  files: (FileRef & { serves?: string })[];
  sources: FileRef[];
  /** Folders are searched for both binaries and sources. */
  folders: FolderListing[];
}

/** Returns a search path entry that offers each file only for the image that it `serves`. */
function folderOfAssignedFiles(files: ProgramFileSet["files"]): BinaryFolder {
  const filesForImage = (image: Image): Promise<ImageFiles> =>
    Promise.resolve({ files: files.filter(({ serves }) => serves === imageKey(image)) });
  return { ...folderOfFiles(/* name= */ "", /* files= */ []), filesForImage };
}

/** Returns the entries in which to look for binaries, in order. The set's folders come last. */
export function searchPathOf({ files, folders }: ProgramFileSet): (FileRef | BinaryFolder)[] {
  const assignedFiles = files.filter(({ serves }) => serves);
  return [
    ...files.filter(({ serves }) => !serves),
    ...(assignedFiles.length ? [folderOfAssignedFiles(assignedFiles)] : []),
    ...folders.map((folder) => folderOfFiles(folder.name, folder.files)),
  ];
}
