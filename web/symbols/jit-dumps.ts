// Finds and reads the jit-PID.dump files of a capture, which does the work of `perf inject --jit`. A JIT
// compiler logs its code in such a file, and maps it once so that an MMAP record has its path. That record
// makes the dump an image (a mapped binary) of the capture. Here the image gets an ELF file with all the
// code, and mappings that say when each function was at which address.
//
// The resolver holds what all steps of the search for binaries share, such as the folders to search. A bundle
// is our zip of a capture with its binaries. It stores the dump itself.
//
// A compiler reuses addresses. Where the clocks cannot tell which function had an address at some time, the
// address is mapped to a placeholder image, whose path is REUSED_JIT_CODE_PATH.

import { getOrAdd } from "../base/collections.ts";
import { InputError } from "../base/input-error.ts";
import { UNKNOWN_IMAGE } from "../core/enums.ts";
import { baseName, closestPathFirst } from "../io/folders.ts";
import type { FileRef } from "../io/platform.ts";
import { type Image, type Mapping, REUSED_JIT_CODE_PATH } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import { type JitDump, parseJitDump } from "./jit-dump-parser.ts";
import { type BranchDestination, JitElf } from "./jit-elf.ts";
import { type JitRange, jitRanges } from "./jit-ranges.ts";
import { jitTiming } from "./jit-timing.ts";
import type { Match } from "./match.ts";
import { firstFileAt } from "./search-path.ts";

/** A file that was found for a dump's image. It has either `contents` or a `problem`. */
export interface FoundDump {
  file: FileRef;
  contents?: { dump: JitDump; elf: JitElf; mappings: Mapping[] };
  problem?: InputError;
}

export class JitDumps {
  /** The dumps that have been found, by the index of their image. */
  readonly found = new Map<number, FoundDump>();

  constructor(private readonly resolver: BinaryResolver) {}

  /** The mappings of the code in all dumps that have been found. */
  get mappings(): Mapping[] {
    return [...this.found.values()].flatMap(({ contents }) => contents?.mappings ?? []);
  }

  /** Looks for all dumps, and reads those that are new. Returns whether there were any. */
  async refresh(): Promise<boolean> {
    const { resolver } = this;
    let hasChanged = false;
    for (const [index, image] of resolver.recording.images.entries()) {
      const file = image.isJitDump && (await this.findFile(image));
      if (!file) continue;
      const found = await resolver.memoize(image, ["JIT dump", file], () => this.read(index, file));
      hasChanged ||= found !== this.found.get(index);
      this.found.set(index, found);
    }
    return hasChanged;
  }

  /** Returns the ELF file of a dump's image, which is made when it is first asked for. */
  async matchOf(image: Image): Promise<Match> {
    const { resolver } = this;
    const { file, contents } = this.found.get(resolver.recording.images.indexOf(image)) ?? {};
    if (!contents) return {};
    const binary = await resolver.memoize(contents, ["ELF"], async () =>
      resolver.elfFiles.identify(await contents.elf.write(resolver.platform)),
    );
    return { binary, madeFrom: file };
  }

  /**
   * Returns the images of the dumps that a bundle needs besides `images`. The placeholder for reused
   * addresses does not say which dump it comes from, so if it is among `images`, all dumps are needed.
   */
  dumpsBehind(images: readonly number[]): number[] {
    const hasReusedCode = images.some(
      (image) => this.resolver.recording.images[image].path === REUSED_JIT_CODE_PATH,
    );
    return hasReusedCode ? [...this.found.keys()] : [];
  }

  /** Says where a direct branch really goes. `target` is what a disassembler has worked out for it. */
  destinationOf(image: number, branch: bigint, target: bigint): BranchDestination {
    const elf = this.found.get(image)?.contents?.elf;
    return elf ? elf.destinationOf(branch, target) : { address: target, isInFile: true };
  }

  private async findFile(image: Image): Promise<FileRef | undefined> {
    const { searchPath, innerArchives } = this.resolver;
    const given = await this.findGivenFile(image);
    if (given) return given;
    // On any other machine, the path could have the dump of an unrelated process.
    const local = await this.resolver.memoize(image, ["local JIT dump"], () =>
      firstFileAt(this.resolver.isOnRecordedMachine ? searchPath.local : [], [image.path]),
    );
    return local ?? ((await innerArchives.open()) ? this.findGivenFile(image) : undefined);
  }

  private async findGivenFile(image: Image): Promise<FileRef | undefined> {
    const { userFolders, byName } = this.resolver.searchPath;
    for (const folder of userFolders) {
      const file =
        (await folder.filesForImage?.(image))?.files.at(0) ??
        (await folder.find(image.path)) ??
        (await byName.named(folder, baseName(image.path))).toSorted(closestPathFirst(image.path)).at(0);
      if (file) return file;
    }
    return undefined;
  }

  private async read(image: number, file: FileRef): Promise<FoundDump> {
    try {
      const dump = await parseJitDump(this.resolver.platform.open(file));
      if (!this.resolver.fitsRecordedArchitecture({ machine: dump.machine, isMade: false })) {
        throw new InputError("It is for another architecture.", "Add the dump of the run that was recorded.");
      }
      const elf = new JitElf(file, dump);
      return { file, contents: { dump, elf, mappings: this.mappingsOf(image, dump, elf) } };
    } catch (error) {
      if (error instanceof InputError) return { file, problem: error };
      throw error;
    }
  }

  /**
   * Maps the dump's code into each address space (`space`) that has mapped the dump. A range's `placement` is
   * the load or move that put a function there, and is absent if the function is uncertain.
   */
  private mappingsOf(image: number, dump: JitDump, elf: JitElf): Mapping[] {
    const { recording } = this.resolver;
    const reusedImage = recording.images.findIndex(({ path }) => path === REUSED_JIT_CODE_PATH);
    function contentsOf({ start, placement }: JitRange): Pick<Mapping, "image" | "offset"> {
      if (!placement) return { image: reusedImage, offset: 0n };
      return { image, offset: BigInt(elf.offsets[placement.function]) + start - placement.address };
    }

    const mappedAtBySpace = new Map<number, bigint>();
    const laterFiles: Mapping[] = [];
    for (const mapping of recording.mappings) {
      const isCodeOfFile = mapping.executable && recording.images[mapping.image].kind === "file";
      if (mapping.image === image) getOrAdd(mappedAtBySpace, mapping.space, () => mapping.time);
      // A library that is loaded later can take the addresses of JIT code that has been freed. A JIT
      // mapping of the unknown image says that no JIT code is there any more.
      else if (isCodeOfFile && mapping.time > (mappedAtBySpace.get(mapping.space) ?? mapping.time)) {
        laterFiles.push({ ...mapping, image: UNKNOWN_IMAGE, isJit: true });
      }
    }
    const code = [...mappedAtBySpace].flatMap(([space, mappedAt]) =>
      jitRanges(dump, jitTiming(recording, dump, mappedAt)).map((range): Mapping => {
        const { time, start, end } = range;
        return { space, time, start, end, ...contentsOf(range), executable: true, isJit: true };
      }),
    );
    return [...code, ...laterFiles];
  }
}
