// Chooses, among the candidate files for an image (a binary that a capture mapped), its ELF binary and its
// debug file. If the capture recorded a build ID, only a file with that ID is accepted as the binary;
// otherwise a fitting path or name is enough. The first file that had to be refused is remembered, so that
// the user can be told why. finder.ts runs this search for each image.
//
// A candidate's `evidence` says why it is tried: a bundle (our zip of a capture with its binaries) stored it
// for this image, its path or name fits, or it might have the build ID. A "made" file is an ELF file that we
// wrote ourselves, from kcore or a list of symbols. The resolver holds what all steps of the search share,
// such as the folders to search.

import { baseName } from "../io/folders.ts";
import type { FileRef } from "../io/platform.ts";
import { isSameBuildId } from "../perf/features.ts";
import type { Image } from "../perf/tasks.ts";
import type { BinaryResolver } from "./binary-resolver.ts";
import { type Candidate, candidatesFor, expectedNames } from "./candidates.ts";
import type { ElfFile } from "./elf-files.ts";
import { ELF32_EHDR_BYTES } from "./elf-format.ts";
import type { Match } from "./match.ts";
import {
  type RefusedFile,
  truncatedFile,
  unreadableFile,
  unsearchableFolder,
  wrongArchitecture,
  wrongBuild,
} from "./refusals.ts";

/** One search for the files of one image. */
export class ElfSearch {
  private readonly match: Match = {};
  /**
   * A bundle's file that has symbols but no code. It is returned as the binary if no file with code is found.
   */
  private namesOnlyFile?: ElfFile;
  /** A file that would have been accepted if it were not cut short. */
  private truncatedCopy?: RefusedFile;

  constructor(
    private readonly resolver: BinaryResolver,
    private readonly image: Image,
  ) {}

  /** `mayAskServers` allows downloads from debuginfod servers. */
  async run(mayAskServers: boolean): Promise<Match> {
    const { match } = this;
    for await (const candidate of candidatesFor(this.resolver, this.image, match, mayAskServers)) {
      await this.judge(candidate);
      // A binary with a symbol table needs no debug file for its names. After a stripped binary, the search
      // goes on.
      if (match.binary?.hasSymtab) return { binary: match.binary };
      if (match.binary && match.debug) break;
    }
    if (!match.binary) {
      // A truncated copy is reported in preference to other refused files, since it seems to be the right
      // file.
      const refused = this.truncatedCopy ?? match.refused ?? this.failedFolder();
      return { binary: this.namesOnlyFile, refused };
    }
    // Only a build ID proves that a debug file belongs to the binary.
    const debug = match.binary.buildId ? match.debug : undefined;
    return { binary: match.binary, debug, refused: this.truncatedCopy };
  }

  /** Takes the candidate as the binary or the debug file, notes why it is refused, or ignores it. */
  private async judge({ file, evidence }: Candidate): Promise<void> {
    const { resolver, image, match } = this;
    const elf = await (image.kind === "module"
      ? resolver.identifyModule(file)
      : resolver.elfFiles.identify(file));
    if (!elf) {
      // A file that was only being checked for its build ID is not reported to the user, unless it has the
      // image's name.
      const isMeantForImage = evidence !== "build ID" || expectedNames(image).includes(baseName(file.name));
      if (isMeantForImage) match.refused ??= this.whyNotElf(file);
      return;
    }

    // If the capture recorded no build ID, the ID of the binary that was accepted by its path or name serves
    // to find that binary's debug file or an unstripped copy.
    const wantedId = image.buildId ?? match.binary?.buildId;
    const hasWantedId = !!wantedId && !!elf.buildId && isSameBuildId(wantedId, elf.buildId);
    const hasOtherId = !!wantedId && !!elf.buildId && !hasWantedId;
    if (evidence === "build ID" && !hasWantedId) return;
    if (!resolver.fitsRecordedArchitecture(elf)) {
      match.refused ??= wrongArchitecture(elf, resolver.recording);
      return;
    }
    if (elf.isTruncated && !hasOtherId) {
      this.truncatedCopy ??= truncatedFile(file);
      return;
    }

    if (evidence === "bundle" && !elf.hasCode) this.namesOnlyFile ??= elf;
    if (hasWantedId) {
      // An unstripped copy replaces a stripped copy. A file with symbols but no code is a debug file.
      if (elf.hasCode && (!match.binary || elf.hasSymtab)) match.binary = elf;
      else if (elf.hasSymtab && !elf.isMade) match.debug ??= elf;
    } else if (image.buildId) {
      // A file without any build ID is refused too, because the recorded binary had one.
      match.refused ??= wrongBuild(elf);
    } else if (elf.hasCode) {
      match.binary ??= elf;
    }
  }

  /**
   * Says why a file could not be read as ELF. Returns undefined for a file that is simply of another kind,
   * such as a script of the same name.
   */
  private whyNotElf(file: FileRef): RefusedFile | undefined {
    const error = this.resolver.elfFiles.readErrorOf(file);
    if (error) return unreadableFile(file, error);
    return file.size < ELF32_EHDR_BYTES ? truncatedFile(file) : undefined;
  }

  /**
   * Names a folder that could not be searched as the reason for a missing binary. Anonymous memory has no
   * file, so it gets no such reason.
   */
  private failedFolder(): RefusedFile | undefined {
    const folder = this.resolver.searchPath.userFolders.find(({ problem }) => problem);
    return folder && this.image.kind !== "anonymous" ? unsearchableFolder(folder) : undefined;
  }
}
