import { FilesByName } from "../io/folders.ts";
import type { FileRef } from "../io/host.ts";
import type { BinaryFolder } from "./binary-folder.ts";

export function buildIdPaths(buildId: string, kinds = ["/elf", "/vdso", "", "/debug", ".debug"]): string[] {
  return [...new Set([buildId, buildId.replace(/(00000000)+$/, "")])]
    .map((id) => `.build-id/${id.slice(0, 2)}/${id.slice(2)}`)
    .flatMap((path) => [
      ...kinds.map((kind) => path + kind),
      ...(kinds.includes(".debug") ? [`usr/lib/debug/${path}.debug`] : []),
    ]);
}

export async function* filesAt(folders: readonly BinaryFolder[], paths: string[]): AsyncGenerator<FileRef> {
  for (const folder of folders) {
    for (const path of paths) {
      const file = await folder.find(path);
      if (file) yield file;
    }
  }
}

export async function firstAt(
  folders: readonly BinaryFolder[],
  paths: string[],
): Promise<FileRef | undefined> {
  for await (const file of filesAt(folders, paths)) return file;
  return undefined;
}

/** Where files are looked for. */
export class Places {
  /** What the user has given. Those of a later call come first, so that a wrong file can be corrected. */
  readonly given: BinaryFolder[] = [];
  readonly servers: BinaryFolder[] = [];
  readonly byName = new FilesByName();

  /** A file of `local` ones, or of a server's, is used only if it has the recorded build ID. */
  constructor(readonly local: BinaryFolder[]) {}

  add(folders: BinaryFolder[]): void {
    this.given.unshift(...folders.filter(({ isServer }) => !isServer));
    this.servers.push(...folders.filter(({ isServer }) => isServer));
  }

  async names(pattern: RegExp): Promise<string[]> {
    const listings = await Promise.all(this.given.map((folder) => this.byName.of(folder)));
    return [...new Set(listings.flatMap((files) => [...files.keys()].filter((name) => pattern.test(name))))];
  }

  /** The given files that have one of these names, in whichever folder. */
  async named(...names: string[]): Promise<FileRef[]> {
    const found: FileRef[] = [];
    for (const folder of this.given) {
      for (const name of names) found.push(...(await this.byName.named(folder, name)));
    }
    return found;
  }
}
