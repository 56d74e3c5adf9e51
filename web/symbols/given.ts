/** What a user gives as binaries or sources, as folders to search. */
import type { Core } from "../core/module.ts";
import type { Finding } from "../engine/health/finding.ts";
import { damagedArchive } from "../engine/health/of-container.ts";
import type { FileRef, Folder, Host } from "../io/host.ts";
import { kindOf } from "./file-kinds.ts";
import { openArchive } from "../io/archives/archives.ts";
import { baseName, listedFolder } from "../io/folders.ts";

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
