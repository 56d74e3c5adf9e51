/** Finds the source files that DWARF names, among those that the user has given. */
import { md5 } from "@noble/hashes/legacy.js";
import { readRange } from "../io/byte-source.ts";
import { toHex } from "../io/fields.ts";
import { baseName, FilesByName, sharedSuffix, sourcePath } from "../io/folders.ts";
import type { FileRef, Folder, Host } from "../io/host.ts";
import type { Code } from "./code.ts";
import { linesOf, textOf } from "./symbol-lists.ts";

const LARGEST_SOURCE = 32 << 20;

interface Candidate {
  file: FileRef;
  /** Below the folder that was given. That folder's own name says nothing, as a checkout can have any. */
  path: string;
}

/** Whether two paths have the same parts, for as far back as both go. */
function agree(a: string, b: string): boolean {
  const shorter = Math.min(a.split("/").length, b.split("/").length);
  return sharedSuffix(a.toLowerCase(), b.toLowerCase()) >= shorter;
}

/** Of candidates that have the longest match first. */
function agreeingWith(path: string, candidates: Candidate[]): Candidate[] {
  const agreeing = candidates.filter((candidate) => agree(candidate.path, path));
  // A file at the top agrees with every path, so it gives way to one that is in a folder of the right name.
  const isBareName = agreeing.length > 0 && sharedSuffix(agreeing[0].file.name, path) === 1;
  return isBareName && sharedSuffix(candidates[0].file.name, path) > 1 ? [candidates[0]] : agreeing;
}

export class Sources {
  private readonly folders: Folder[] = [];
  private readonly byName = new FilesByName();
  /** The paths for which a file was found that is not the one that was compiled. */
  private readonly edited = new Set<string>();

  constructor(
    private readonly host: Host,
    private readonly code: Pick<Code, "allSourceFiles" | "checksumsOf">,
  ) {}

  /** Of equal matches, the one that was added last wins. */
  add(folders: Folder[]): void {
    this.folders.unshift(...folders);
  }

  /** It loses against any equal match. */
  addLast(folder: Folder): void {
    this.folders.push(folder);
  }

  async linesOf(path: string): Promise<string[] | undefined> {
    const file = await this.fileOf(path);
    return file && linesOf(textOf(await this.read(file)));
  }

  /** Of the places that are searched. */
  get count(): number {
    return this.folders.length;
  }

  /** Whether `fileOf` has passed over a file at this path, because of its checksum. */
  isEdited(path: string): boolean {
    return this.edited.has(sourcePath(path));
  }

  /** By its checksum where DWARF has one, and else by its path. */
  async fileOf(spelled: string): Promise<FileRef | undefined> {
    const path = sourcePath(spelled);
    const candidates = await this.candidatesFor(path);
    if (!candidates.length) return undefined;
    const agreeing = agreeingWith(path, candidates);
    const checksums = await this.code.checksumsOf(path);
    this.edited.delete(path);
    for (const { file } of checksums.length ? candidates : agreeing) {
      if (
        checksums.length
          ? await this.hasChecksum(file, checksums)
          : !(await this.fitsAnotherBetter(file, path))
      )
        return file;
    }
    if (checksums.length && agreeing.length) this.edited.add(path);
    return undefined;
  }

  /** The files of that base name, those with the longest match first. */
  private async candidatesFor(path: string): Promise<Candidate[]> {
    const candidates: Candidate[] = [];
    const parts = path.split("/");
    for (const folder of this.folders) {
      // A tree that is too large to list is still searched from its root.
      for (const start of parts.keys()) {
        const suffix = parts.slice(start).join("/");
        const file = await folder.find(suffix);
        if (file) candidates.push({ file, path: suffix });
      }
      for (const file of await this.byName.named(folder, baseName(path)))
        candidates.push({ file, path: sourcePath(folder.pathOf?.(file) ?? file.name) });
    }
    return candidates
      .filter(({ file }) => file.size <= LARGEST_SOURCE)
      .sort((a, b) => sharedSuffix(b.file.name, path) - sharedSuffix(a.file.name, path));
  }

  /** With the given folder's own name, `payments/login.c` is the program's file and not the C library's `login.c`. */
  private async fitsAnotherBetter({ name }: FileRef, path: string): Promise<boolean> {
    const own = sharedSuffix(name, path);
    if (own >= name.split("/").length || own >= path.split("/").length) return false;
    const suffix = `/${baseName(path)}`;
    return (await this.code.allSourceFiles()).some(
      (other) => other.endsWith(suffix) && sharedSuffix(name, other) > own,
    );
  }

  /** A checkout on another system can have other line endings, or another encoding. */
  private async hasChecksum(file: FileRef, checksums: string[]): Promise<boolean> {
    const bytes = await this.read(file);
    const matches = (content: Uint8Array): boolean => checksums.includes(toHex(md5(content)));
    if (matches(bytes)) return true;
    const lines = linesOf(textOf(bytes));
    return ["\n", "\r\n"].some((ending) => matches(new TextEncoder().encode(lines.join(ending))));
  }

  private read(file: FileRef): Promise<Uint8Array> {
    return readRange(this.host.open(file), 0, file.size);
  }
}
