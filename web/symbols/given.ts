/** What a user gives as binaries or sources, as folders to search. */
import type { Core } from "../core/module.ts";
import { openArchive } from "../io/archives/archives.ts";
import { baseName, listedFolder } from "../io/folders.ts";
import type { FileRef, Folder, Host } from "../io/host.ts";
import { extent, type Finding, warning } from "../perf/finding.ts";
import { kindOf } from "./file-kinds.ts";

/** The loose files come first. What is wrong with an archive goes into `notes`. */
export async function asFolders(
  host: Host,
  core: Core,
  places: readonly (FileRef | Folder)[],
  notes: Finding[],
): Promise<Folder[]> {
  const folders = places.filter((place) => "list" in place);
  const loose: FileRef[] = [];
  for (const file of places.filter((place) => "location" in place)) {
    const kind = await kindOf(host, file);
    if (kind === "archive" && !/\.apk$/i.test(file.name)) {
      const { folder, isWhole } = await openArchive(host, core, file);
      if (!isWhole) notes.push(damagedArchive(file.name, (await folder.list()).length));
      folders.push(folder);
    } else {
      const isUnnamed = kind === "kallsyms" && baseName(file.name) !== "kallsyms";
      loose.push(isUnnamed ? { ...file, name: `${file.name}/kallsyms` } : file);
    }
  }
  return [{ ...listedFolder("", loose), pathOf: ({ name }) => baseName(name) }, ...folders];
}

export function damagedArchive(name: string, files: number): Finding {
  return warning("bad-archive", {
    message: `${name} is damaged, cut short, or no tarball. ${files} of its files could be read.`,
    fix: "Copy it again, or run `perf archive` again.",
    extent: extent(1, "file"),
  });
}
