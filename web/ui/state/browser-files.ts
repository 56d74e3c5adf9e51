// Lists the files that a user has picked in a file input or dropped on the page, also those within folders.
// A file within a folder is named by its path, which begins with the name of that folder.

import { blobFile } from "../../io/browser/files.ts";
import type { FileRef } from "../../io/platform.ts";

export function pickedFiles(list: FileList): FileRef[] {
  return Array.from(list, (file) => blobFile(file.webkitRelativePath || file.name, file));
}

async function filesBelow(entry: FileSystemEntry): Promise<FileRef[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [blobFile(entry.fullPath.slice(1), file)];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  let files: FileRef[] = [];
  // The reader returns a folder's entries in batches, and an empty batch at the end.
  for (;;) {
    const children = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (!children.length) return files;
    // An entry that cannot be read is skipped, because a dropped sysroot often has dangling symlinks.
    const filesOfChildren = await Promise.all(children.map((child) => filesBelow(child).catch(() => [])));
    files = files.concat(...filesOfChildren);
  }
}

/**
 * This must be called during the drop event, after which the browser takes the items away. For the same
 * reason, nothing may be awaited before an item's entry or file has been read.
 */
export async function droppedFiles({ items }: DataTransfer): Promise<FileRef[]> {
  const filesOfItems = Array.from(items, async (item) => {
    const entry = item.webkitGetAsEntry();
    if (entry?.isDirectory) return filesBelow(entry);
    const file = item.getAsFile();
    return file ? [blobFile(file.name, file)] : [];
  });
  return (await Promise.all(filesOfItems)).flat();
}
