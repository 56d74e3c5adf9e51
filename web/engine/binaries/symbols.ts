import type { Image } from "../../perf/tasks.ts";
import { getOrAdd, lastAtOrBefore } from "../collections.ts";
import type { Bounds, SymbolTable } from "../core.ts";
import type { DescribedImage } from "../decode/piece-worker.ts";
import type { ElfFiles } from "./elf-files.ts";
import type { Finder, Match } from "./finder.ts";
import { baseName } from "./folders.ts";

export interface FunctionName {
  /** Code without a symbol has a name in brackets. */
  name: string;
  binary: string;
  image: number;
  /** The link-time address. */
  address?: bigint;
}

/** An image that the trace has touched, and what became of the search for its file. */
export interface BinaryStatus extends Image {
  name: string;
  /** `none` is memory that no file can supply. */
  status: "found" | "missing" | "mismatch" | "none";
  file?: string;
  /** Of that file. */
  fileBuildId?: string;
  matchedBy?: "build ID" | "path";
  stripped?: boolean;
}

interface Functions {
  image: number;
  first: number;
  table: SymbolTable;
  bounds: Bounds;
}

const NO_BOUNDS = { offset: [], function: [], frame: [], shapeless: [] };

/** Gives every function an ID, and every ID its name. An image without symbols is one function, of the image's ID. */
export class Symbols {
  private readonly described = new Map<number, Promise<DescribedImage>>();
  private readonly matches = new Map<number, Match>();
  private readonly tables: Functions[] = [];
  private readonly names = new Map<number, FunctionName>();
  private nextId: number;

  constructor(
    private readonly images: readonly Image[],
    private readonly finder: Finder,
    private readonly elves: ElfFiles,
  ) {
    this.nextId = images.length;
  }

  /** Each binary is parsed once, however many workers ask. */
  describe(image: number): Promise<DescribedImage> {
    return getOrAdd(this.described, image, () => this.load(image));
  }

  /** Searches again for every image that has been asked for. Returns those whose files have changed. */
  async refresh(): Promise<Set<number>> {
    await Promise.allSettled(this.described.values());
    const changed = new Set<number>();
    for (const image of this.described.keys()) {
      const [old, match] = [this.matches.get(image), await this.finder.find(this.images[image])];
      if (old?.binary?.file === match.binary?.file && old?.debug?.file === match.debug?.file)
        this.matches.set(image, match);
      else changed.add(image);
    }
    for (const image of changed) this.described.delete(image);
    return changed;
  }

  binaryName(image: number): string {
    const { kind, path } = this.images[image];
    return kind === "anonymous" ? path || "//anon" : baseName(path);
  }

  nameOf(id: number): FunctionName {
    return getOrAdd(this.names, id, () => {
      if (id < this.images.length) {
        const binary = this.binaryName(id);
        return { name: binary.startsWith("[") ? binary : `[${binary}]`, binary, image: id };
      }
      const { image, first, table } = this.functionsWith(id);
      const [binary, address] = [this.binaryName(image), table.address(id - first)];
      return {
        name: table.name(id - first) || `[${binary}+0x${address.toString(16)}]`,
        binary,
        image,
        address,
      };
    });
  }

  /** The function that this one stands for on a call stack: `foo` for `foo.cold`. */
  frameOf(id: number): number {
    if (id < this.images.length) return id;
    const { first, bounds } = this.functionsWith(id);
    return first + bounds.frame[id - first];
  }

  statusOf(id: number): BinaryStatus {
    const image = { ...this.images[id], name: this.binaryName(id) };
    const { binary, debug, refused } = this.matches.get(id) ?? {};
    if (image.kind === "placeholder" || image.kind === "anonymous") return { ...image, status: "none" };
    const elf = binary ?? refused;
    if (!elf) return { ...image, status: "missing" };
    const file = { ...image, file: elf.file.name, fileBuildId: elf.buildId };
    if (!binary) return { ...file, status: "mismatch" };
    const matchedBy = image.buildId && binary.buildId ? "build ID" : "path";
    return { ...file, status: "found", matchedBy, stripped: !binary.hasSymtab && !debug };
  }

  private functionsWith(id: number): Functions {
    return this.tables[lastAtOrBefore(this.tables, ({ first }) => first <= id)];
  }

  private async load(image: number): Promise<DescribedImage> {
    const { anchor } = this.images[image];
    const match = await this.finder.find(this.images[image]);
    const code = match.binary?.file;
    const symbols = code && (await this.elves.symbols(code, match.debug?.file, anchor));
    // Without its anchor, no one knows where the kernel was loaded.
    const isUsable = symbols && (!anchor || symbols.anchorOffset !== undefined);
    this.matches.set(image, isUsable ? match : { refused: match.refused });
    if (!code || !isUsable) return { image, codeSize: 0, bias: 0, firstFunction: 0, bounds: NO_BOUNDS };

    const { bounds, table, anchorOffset: bias = 0 } = symbols;
    const first = this.nextId;
    this.nextId += bounds.offset.length;
    this.tables.push({ image, first, table, bounds });
    return { image, code, codeSize: code.size, bias, firstFunction: first, bounds };
  }
}
