import { readRange } from "../../perf/source.ts";
import type { FileRef, Folder, Host } from "../host.ts";
import { baseName, FilesByName, normalize, sharedSuffix } from "./folders.ts";
import { linesOf, textOf } from "./symbol-lists.ts";

const LARGEST_SOURCE = 32 << 20;

export const sourcePath = (path: string): string => normalize(path.replaceAll("\\", "/"));

/** Finds the source files that DWARF names, by the longest match at the end of the path. */
export class Sources {
  private readonly folders: Folder[] = [];
  private readonly byName = new FilesByName();

  constructor(private readonly host: Host) {}

  /** Of equal matches, the one that was added last wins. */
  add(folders: Folder[]): void {
    this.folders.unshift(...folders);
  }

  async linesOf(path: string): Promise<string[] | undefined> {
    const file = await this.fileOf(path);
    if (!file) return undefined;
    return linesOf(textOf(await readRange(this.host.open(file), 0, file.size)));
  }

  /** Of the places that are searched. */
  get count(): number {
    return this.folders.length;
  }

  async fileOf(path: string): Promise<FileRef | undefined> {
    const file = await this.find(sourcePath(path));
    return file && file.size <= LARGEST_SOURCE ? file : undefined;
  }

  private async find(path: string): Promise<FileRef | undefined> {
    const candidates: FileRef[] = [];
    const parts = path.split("/");
    for (const folder of this.folders) {
      // A tree that is too large to list is still searched from its root.
      for (const start of parts.keys())
        candidates.push(
          ...[await folder.find(parts.slice(start).join("/"))].filter((file) => file !== undefined),
        );
      candidates.push(...((await this.byName.of(folder)).get(baseName(path)) ?? []));
    }
    return candidates.sort((a, b) => sharedSuffix(b.name, path) - sharedSuffix(a.name, path)).at(0);
  }
}
