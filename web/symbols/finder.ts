// Finds the files of an image, which is a binary or anonymous region that a capture mapped. Decoding trace
// needs the image's code, and naming functions needs its symbols. The search looks for an ELF binary and its
// debug file first. If the kernel's code or a list of symbols comes in another form, such as kcore or
// kallsyms, an ELF file is made from that form.
//
// The resolver holds what all steps of the search share, such as the folders to search. `isNeeded` says
// whether any of the image's code ran. A `Match` has the `binary` and the `debug` file that were found, and a
// file that was `refused`, each of which can be absent.

import type { FileRef } from "../io/platform.ts";
import { isSameBuildId } from "../perf/features.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import { candidatesFor } from "./candidates.ts";
import { findDebugFile } from "./debug-files.ts";
import { ElfSearch } from "./elf-search.ts";
import { JitDumps } from "./jit-dumps.ts";
import { makeKernelCode } from "./kernel-code.ts";
import type { Match } from "./match.ts";
import { makeNamesOnlyElf } from "./names-only.ts";

export class BinaryFinder {
  readonly jitDumps: JitDumps;

  constructor(readonly resolver: BinaryResolver) {
    this.jitDumps = new JitDumps(resolver);
  }

  /**
   * The slow steps are taken only if `isNeeded` is true. They are asking debuginfod servers, and unpacking
   * the archives that lie inside the user's folders.
   */
  async find(image: Image, isNeeded = true): Promise<Match> {
    // A placeholder is an image that stands for code outside any mapping, so it has no file.
    if (image.kind === "placeholder") return {};
    if (image.isJitDump) return this.jitDumps.matchOf(image);
    const match = await this.findInSearchPath(image, isNeeded);
    if (match.binary || !isNeeded) return match;
    const hasInnerArchives = await this.resolver.innerArchives.open();
    return hasInnerArchives ? this.findInSearchPath(image, isNeeded) : match;
  }

  /**
   * Returns the file with an image's DWARF: the binary itself, its debug file, or another file of its build
   * ID.
   */
  async findDwarf(image: Image, { binary, debug }: Match, isNeeded = true): Promise<FileRef | undefined> {
    if (binary?.hasDwarf) return binary.file;
    if (debug?.hasDwarf) return debug.file;
    if (!binary?.buildId || !binary.hasCode) return undefined;

    const { buildId } = binary;
    for await (const { file } of candidatesFor(this.resolver, { ...image, buildId }, { binary }, isNeeded)) {
      const elf = await this.resolver.elfFiles.identify(file);
      const isUsable = elf?.hasDwarf && !elf.isTruncated && !elf.isRelocatable;
      if (isUsable && isSameBuildId(elf.buildId ?? "", buildId)) return file;
    }
    return undefined;
  }

  private async findInSearchPath(image: Image, isNeeded: boolean): Promise<Match> {
    const { resolver } = this;
    const match = await new ElfSearch(resolver, image).run(isNeeded);
    if (image.kind === "kernel" || image.kind === "module") {
      const kernelCode = await makeKernelCode(resolver, image, match.binary);
      if (kernelCode) return { binary: kernelCode };
    }

    // An object file that has not been linked has no addresses.
    const binary = match.binary?.isRelocatable ? undefined : match.binary;
    if (!binary?.hasCode) {
      const namesOnly = await makeNamesOnlyElf(resolver, image);
      return { binary: namesOnly ?? binary, refused: match.refused };
    }
    const debug = match.debug ?? (await findDebugFile(resolver, image, binary));
    return { binary, debug, refused: debug ? undefined : match.refused };
  }
}
