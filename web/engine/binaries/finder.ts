import { sameBuildId } from "../../perf/features.ts";
import type { Image } from "../../perf/tasks.ts";
import type { FileRef, Folder, Refused } from "../host.ts";
import type { ElfFile, ElfFiles } from "./elf-files.ts";
import { baseName, FilesByName, sharedSuffix } from "./folders.ts";

export interface Match {
  binary?: ElfFile;
  /** A file with the symbols that were stripped from the binary. */
  debug?: ElfFile;
  refused?: Refused;
}

/** What Linux appends to the path of a mapped file that has since been replaced. */
const DELETED = / \(deleted\)$/;

export function searchPath(image: Image): string {
  return image.kind === "kernel" ? "/boot/vmlinux" : image.path.replace(DELETED, "");
}

function buildIdPaths(buildId: string): string[] {
  const paths = [...new Set([buildId, buildId.replace(/(00000000)+$/, "")])].map(
    (id) => `.build-id/${id.slice(0, 2)}/${id.slice(2)}`,
  );
  return paths.flatMap((path) => [
    `${path}/elf`,
    `${path}/vdso`,
    path,
    `${path}/debug`,
    `${path}.debug`,
    `usr/lib/debug/${path}.debug`,
  ]);
}

/** Finds the file of a recorded image: by build ID, else by path. */
export class Finder {
  private readonly folders: Folder[] = [];
  private readonly byName = new FilesByName();

  constructor(
    private readonly elves: ElfFiles,
    private readonly localFiles: Folder[],
  ) {}

  /** The folders of a later call come first, so that a user can correct a wrong file. */
  add(folders: Folder[]): void {
    this.folders.unshift(...folders);
  }

  async find(image: Image): Promise<Match> {
    if (image.kind !== "file" && image.kind !== "kernel") return {};
    const match: Match = {};
    let unproven: ElfFile | undefined;
    for await (const [file, trust] of this.candidates(image, match)) {
      const elf = await this.elves.identify(file);
      if (!elf?.isArm) continue;
      const wanted = image.buildId ?? match.binary?.buildId;
      if (wanted && elf.buildId && !sameBuildId(wanted, elf.buildId)) {
        if (trust === "path" && image.buildId)
          match.refused ??= { name: file.name, buildId: elf.buildId, file };
      } else if (wanted && elf.buildId) {
        if (elf.hasCode && (!match.binary || elf.hasSymtab)) match.binary = elf;
        else if (elf.hasSymtab) match.debug ??= elf;
      } else if (trust === "path" && elf.hasCode) {
        // A file without a build ID serves for a recorded one only if nothing better turns up.
        if (image.buildId) unproven ??= elf;
        else match.binary ??= elf;
      }
      if (match.binary?.hasSymtab) return { binary: match.binary };
      if (match.binary && match.debug) break;
    }
    match.binary ??= unproven;
    return match.binary
      ? { binary: match.binary, debug: match.binary.buildId ? match.debug : undefined }
      : match;
  }

  /** The binary itself, or another file of its build ID. */
  async findDwarf(image: Image, binary: ElfFile): Promise<FileRef | undefined> {
    if (binary.hasDwarf || !binary.buildId) return binary.hasDwarf ? binary.file : undefined;
    for await (const [file] of this.candidates({ ...image, buildId: binary.buildId }, { binary })) {
      const elf = await this.elves.identify(file);
      if (elf?.hasDwarf && elf.buildId === binary.buildId) return file;
    }
    return undefined;
  }

  /** From the cheap to the costly. With the trust "build ID" a file needs one that matches. */
  private async *candidates(
    image: Image,
    match: Match,
  ): AsyncGenerator<[FileRef, trust: "path" | "build ID"]> {
    const path = searchPath(image);
    const name = baseName(path);
    async function* probe(
      folders: Folder[],
      paths: string[],
      trust: "path" | "build ID",
    ): AsyncGenerator<[FileRef, typeof trust]> {
      for (const folder of folders) {
        for (const each of paths) {
          const file = await folder.find(each);
          if (file) yield [file, trust];
        }
      }
    }

    if (image.buildId) yield* probe(this.folders, buildIdPaths(image.buildId), "build ID");
    for (const folder of this.folders) {
      const held = await folder.heldFor?.(image);
      match.refused ??= held?.refused;
      for (const file of held?.files ?? []) yield [file, "path"];
      yield* probe([folder], [path], "path");
      if (match.binary) continue;
      const namesakes = (await this.byName.of(folder)).get(name) ?? [];
      for (const file of namesakes.toSorted(
        (a, b) => sharedSuffix(b.name, path) - sharedSuffix(a.name, path),
      )) {
        yield [file, "path"];
      }
    }
    if (image.buildId && !match.binary) yield* probe(this.localFiles, [path], "build ID");
    for (const folder of image.buildId ? this.localFiles : []) {
      for (const file of (await folder.heldFor?.(image))?.files ?? []) yield [file, "build ID"];
    }

    const buildId = image.buildId ?? match.binary?.buildId;
    if (!buildId) return;
    if (!image.buildId) yield* probe(this.folders, buildIdPaths(buildId), "build ID");
    for (const folder of this.folders) {
      for (const [other, files] of await this.byName.of(folder)) {
        // Many libraries are stripped, and that is no reason to open every file of a sysroot.
        if (match.binary && !other.startsWith(name) && !other.endsWith("debug")) continue;
        for (const file of files) yield [file, "build ID"];
      }
    }
  }
}
