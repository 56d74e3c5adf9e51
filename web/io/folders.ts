import { getOrAdd } from "../base/collections.ts";
import type { FileRef, Folder } from "./host.ts";

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** Resolves `.` and `..`, and drops a leading slash. The result never leaves its root. */
export function normalize(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return parts.join("/");
}

export const sourcePath = (path: string): string => normalize(path.replaceAll("\\", "/"));

const MAX_LINKS = 32;

/** Files whose names are paths. `links` are symbolic ones, from their paths to their targets. */
export function listedFolder(
  name: string,
  files: FileRef[],
  links: ReadonlyMap<string, string> = new Map(),
): Folder {
  const byPath = new Map(files.map((file) => [normalize(file.name), file]));
  const resolve = (path: string, hops = 0): FileRef | undefined => {
    const parts = normalize(path).split("/");
    for (let n = 1; n <= parts.length && hops < MAX_LINKS; n++) {
      const target = links.get(parts.slice(0, n).join("/"));
      if (target === undefined) continue;
      const folder = target.startsWith("/") ? [] : parts.slice(0, n - 1);
      return resolve([...folder, target, ...parts.slice(n)].join("/"), hops + 1);
    }
    return byPath.get(parts.join("/"));
  };
  return { name, find: (path) => Promise.resolve(resolve(path)), list: () => Promise.resolve(files) };
}

/** How many parts two paths have in common at their ends. */
export function sharedSuffix(a: string, b: string): number {
  const [left, right] = [a.split("/").reverse(), b.split("/").reverse()];
  const differs = left.findIndex((part, n) => part !== right[n]);
  return differs < 0 ? left.length : differs;
}

/** Lists each folder once. The keys are base names in lower case, as copying can change a name's case. */
export class FilesByName {
  private readonly listings = new Map<Folder, Promise<Map<string, FileRef[]>>>();

  of(folder: Folder): Promise<Map<string, FileRef[]>> {
    return getOrAdd(this.listings, folder, async () => {
      const byName = new Map<string, FileRef[]>();
      for (const file of await folder.list())
        getOrAdd(byName, baseName(file.name).toLowerCase(), () => []).push(file);
      return byName;
    });
  }

  /** In any letter case, and those in the same case first. */
  async named(folder: Folder, name: string): Promise<FileRef[]> {
    const isExact = (file: FileRef): number => Number(baseName(file.name) === name);
    return ((await this.of(folder)).get(name.toLowerCase()) ?? []).toSorted(
      (a, b) => isExact(b) - isExact(a),
    );
  }
}

const SOURCE_NAME =
  /\.([ch](c|h|pp|xx|\+\+)?|inc|inl|ipp|tcc|def|s|asm|rs|go|zig|swift|mm?|f(or|\d\d)?|cu|ad[bs]|d)$|\/include\/[^.]*$/i;

export const isSourceName = (path: string): boolean => SOURCE_NAME.test(path);
