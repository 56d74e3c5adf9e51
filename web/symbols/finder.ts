import { baseName, sharedSuffix } from "../io/folders.ts";
import type { FileRef } from "../io/host.ts";
import { sameBuildId } from "../perf/features.ts";
import type { Image } from "../perf/tasks.ts";
import type { Refused } from "./binary-folder.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import { debugFileOf } from "./debug-files.ts";
import type { ElfFile } from "./elf-files.ts";
import { kernelCode } from "./kernel.ts";
import { namesOnly } from "./names-only.ts";
import { packedLibraries } from "./packages.ts";
import { ofAnotherArchitecture, ofAnotherBuild, truncated, unreadable, unsearchable } from "./refusals.ts";
import { buildIdPaths, filesAt } from "./search-path.ts";

export interface Match {
  /** One that has been made of a list of symbols has no code. */
  binary?: ElfFile;
  /** A file with the symbols that were stripped from the binary. */
  debug?: ElfFile;
  /** Beside a binary, it is a fuller copy that is cut short. */
  refused?: Refused;
}

/** With "build ID", a file needs one that matches. A bundle's files were chosen for this very image. */
type Trust = "bundle" | "path" | "build ID";

const ELF_HEADER_BYTES = 52;
/** What Linux appends to the path of a mapped file that has since been replaced. */
const DELETED = / \(deleted\)$/;

export function searchPath(image: Image): string {
  return image.kind === "kernel" ? "/boot/vmlinux" : image.path.replace(DELETED, "");
}

/** A module can be recorded as `[name]`, be compressed or not, and have `-` for `_`. */
function namesOf(image: Image): string[] {
  const name = baseName(searchPath(image));
  if (image.kind !== "module") return [name];
  const stem = name.replace(/^\[|\]$|\.ko(\.\w+)?$/g, "");
  return [...new Set([stem, stem.replaceAll("_", "-")])].flatMap((each) =>
    ["", ".xz", ".zst", ".gz"].map((end) => `${each}.ko${end}`),
  );
}

async function* trusted(
  files: AsyncIterable<FileRef> | Iterable<FileRef>,
  trust: Trust,
): AsyncGenerator<[FileRef, Trust]> {
  for await (const file of files) yield [file, trust];
}

/** Finds the files of a recorded image: by build ID, else by path. What is found in no ELF file is made into one. */
export class Finder {
  constructor(readonly resolver: BinaryResolver) {}

  /** A server is asked only for what `isNeeded`. */
  async find(image: Image, isNeeded = true): Promise<Match> {
    if (image.kind === "placeholder") return {};
    const match = await this.findInPlaces(image, isNeeded);
    if (match.binary || !isNeeded || !(await this.resolver.openArchivesInFolders())) return match;
    return this.findInPlaces(image, isNeeded);
  }

  private async findInPlaces(image: Image, isNeeded: boolean): Promise<Match> {
    const match = await this.search(image, isNeeded);
    const isKernel = image.kind === "kernel" || image.kind === "module";
    const made = isKernel
      ? await kernelCode(this.resolver, image, match, (other) => this.search(other))
      : undefined;
    if (made) return { binary: made };
    const binary = match.binary?.isRelocatable ? undefined : match.binary;
    if (binary?.hasCode) {
      const debug = match.debug ?? (await debugFileOf(this.resolver, image, binary));
      return { binary, debug, refused: debug ? undefined : match.refused };
    }
    return { binary: (await namesOnly(this.resolver, image)) ?? binary, refused: match.refused };
  }

  /** The binary itself, its debug file, or another file of its build ID. */
  async findDwarf(image: Image, { binary, debug }: Match, isNeeded = true): Promise<FileRef | undefined> {
    const own = [binary, debug].find((elf) => elf?.hasDwarf);
    if (own || !binary?.buildId || !binary.hasCode) return own?.file;
    for await (const [file] of this.candidates({ ...image, buildId: binary.buildId }, { binary }, isNeeded)) {
      const elf = await this.resolver.elves.identify(file);
      if (
        elf?.hasDwarf &&
        !elf.isTruncated &&
        !elf.isRelocatable &&
        sameBuildId(elf.buildId ?? "", binary.buildId)
      )
        return file;
    }
    return undefined;
  }

  private async search(image: Image, isNeeded = true): Promise<Match> {
    const match: Match = {};
    let names: ElfFile | undefined;
    let cutCopy: Refused | undefined;
    for await (const [file, trust] of this.candidates(image, match, isNeeded)) {
      const elf = await this.resolver.identify(file, image.kind === "module");
      const wanted = image.buildId ?? match.binary?.buildId;
      const isProven = !!wanted && !!elf?.buildId && sameBuildId(wanted, elf.buildId);
      if (!isProven && trust === "build ID") {
        if (!elf && namesOf(image).includes(baseName(file.name))) match.refused ??= this.whyNoElf(file);
      } else if (!elf) {
        match.refused ??= this.whyNoElf(file);
      } else if (!this.resolver.fitsMachine(elf)) {
        match.refused ??= ofAnotherArchitecture(elf, this.resolver.recording);
      } else if (elf.isTruncated && (isProven || !wanted || !elf.buildId)) {
        cutCopy ??= truncated(file);
      } else {
        if (trust === "bundle" && !elf.hasCode) names ??= elf;
        if (isProven && elf.hasCode && (!match.binary || elf.hasSymtab)) match.binary = elf;
        else if (isProven && elf.hasSymtab && !elf.isMade) match.debug ??= elf;
        // A file without a build ID is not the one whose ID was recorded.
        else if (!isProven && image.buildId) match.refused ??= ofAnotherBuild(elf);
        else if (!isProven && elf.hasCode) match.binary ??= elf;
      }
      if (match.binary?.hasSymtab) return { binary: match.binary };
      if (match.binary && match.debug) break;
    }
    if (match.binary)
      return {
        binary: match.binary,
        debug: match.binary.buildId ? match.debug : undefined,
        refused: cutCopy,
      };
    const failed = this.resolver.places.given.find(({ problem }) => problem);
    const canHaveFile = image.kind !== "anonymous";
    return {
      binary: names,
      refused: cutCopy ?? match.refused ?? (failed && canHaveFile ? unsearchable(failed) : undefined),
    };
  }

  /** Nothing for a file that is simply of another kind, such as a script of the same name. */
  private whyNoElf(file: FileRef): Refused | undefined {
    const error = this.resolver.elves.errorOf(file);
    if (error) return unreadable(file, error);
    return file.size < ELF_HEADER_BYTES ? truncated(file) : undefined;
  }

  /** From the cheap to the costly. */
  private async *candidates(image: Image, match: Match, isNeeded = true): AsyncGenerator<[FileRef, Trust]> {
    const { given, local, servers, byName } = this.resolver.places;
    const [path, names] = [searchPath(image), namesOf(image)];
    if (image.buildId) yield* trusted(filesAt(given, buildIdPaths(image.buildId)), "build ID");
    for (const folder of given) {
      const held = await folder.heldFor?.(image);
      match.refused ??= held?.refused;
      yield* trusted(held?.files ?? [], "bundle");
      if (image.kind === "anonymous") continue;
      yield* trusted(filesAt([folder], [path]), "path");
      if (match.binary) continue;
      const namesakes = (await Promise.all(names.map((name) => byName.named(folder, name)))).flat();
      yield* trusted(
        namesakes.sort((a, b) => sharedSuffix(b.name, path) - sharedSuffix(a.name, path)),
        "path",
      );
    }
    if (!match.binary) yield* trusted(await packedLibraries(this.resolver, image), "path");

    const buildId = image.buildId ?? match.binary?.buildId;
    if (!buildId) return;
    if (!image.buildId) yield* trusted(filesAt(given, buildIdPaths(buildId)), "build ID");
    yield* trusted(filesAt(local, [...(match.binary ? [] : [path]), ...buildIdPaths(buildId)]), "build ID");
    for (const folder of local) yield* trusted((await folder.heldFor?.(image))?.files ?? [], "build ID");
    for (const folder of given) {
      for (const [other, files] of await byName.of(folder)) {
        // Many libraries are stripped, and that is no reason to open every file of a sysroot.
        if (!match.binary || other.startsWith(names[0].toLowerCase()) || other.endsWith("debug"))
          yield* trusted(files, "build ID");
      }
    }
    yield* trusted(
      filesAt(isNeeded ? servers : [], buildIdPaths(buildId, match.binary ? ["/debug"] : ["/elf", "/debug"])),
      "build ID",
    );
  }
}
