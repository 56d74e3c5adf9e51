import { earlier, getOrAdd, lastAtOrBefore, later } from "../base/collections.ts";
import type { Interval } from "../base/interval.ts";
import { FIRST_PAUSE, isPause, PAUSES } from "../core/enums.ts";
import type { ElfSymbols, ImageDescription } from "../core/module.ts";
import { baseName } from "../io/folders.ts";
import type { FileRef } from "../io/host.ts";
import type { Image } from "../perf/tasks.ts";
import type { Held, Refused } from "./binary-folder.ts";
import { START } from "./binary-resolver.ts";
import { type ElfFile, type LoadSegment, segmentsOf } from "./elf-files.ts";
import type { Finder, Match } from "./finder.ts";

export interface FunctionName {
  /** Code without a symbol has a name in brackets. */
  name: string;
  binary: string;
  image: number;
  /** The link-time address. */
  address?: bigint;
  /** A system call, an interrupt, time off the CPU or the like, which stacks show as a frame. */
  isPause?: boolean;
}

/** An image that the trace has touched, and what became of the search for its file. */
export interface BinaryStatus extends Image {
  name: string;
  /** `none` is memory that no file can supply. */
  status: "found" | "missing" | "mismatch" | "none";
  file?: string;
  /** Of that file. */
  fileBuildId?: string;
  /** A file that was given for it and cannot be used, for another reason than its build ID. */
  unusable?: NonNullable<Refused["problem"]> & { file: string };
  matchedBy?: "build ID" | "path";
  stripped?: boolean;
  /** Whether the code of a kernel is that of its file, and not what it had made of that. */
  isUnpatched?: boolean;
}

/** What tells a binary from others, in any capture. */
export interface BinaryIdentity {
  name: string;
  path: string;
  buildId?: string;
}

export type Names = Pick<Symbols, "nameOf" | "symbolOf" | "identityOf" | "addressOf">;

const OFFERS = ["code", "symbols", "lines"] as const;
export type Offer = (typeof OFFERS)[number];
const PAGE_BYTES = 4096;

interface Functions extends ElfSymbols {
  code: LoadSegment[];
  image: number;
  first: number;
  bias: number;
}

const NO_FILE = {
  codeSize: 0,
  bias: 0,
  firstFunction: 0,
  bounds: { offset: [], function: [], frame: [], shapeless: [] },
  segments: { offset: [], address: [], size: [], executable: [] },
  objects: { address: [], size: [] },
};

/** The IDs that have been given to the functions of each image. */
export interface FunctionIds {
  next: number;
  byImage: Map<number, { first: number; count: number }>;
}

/** Gives every function an ID, and every ID its name. An image without symbols is one function, of the image's ID. */
export class Symbols {
  private readonly described = new Map<number, Promise<DescribedImage>>();
  private readonly matches = new Map<number, Match>();
  private readonly tables: Functions[] = [];
  private readonly byImage = new Map<number, Functions>();
  private readonly names = new Map<number, FunctionName>();
  private readonly reserved: FunctionIds["byImage"];
  private nextId: number;

  constructor(
    private readonly images: readonly Image[],
    private readonly finder: Finder,
    earlier?: FunctionIds,
  ) {
    this.nextId = earlier?.next ?? images.length;
    this.reserved = new Map(earlier?.byImage);
  }

  /** With these, another instance gives the same functions the same IDs, in whichever order it loads them. */
  get functionIds(): FunctionIds {
    const ranges = [...this.byImage].map(
      ([image, { first, bounds }]) => [image, { first, count: bounds.offset.length }] as const,
    );
    return { next: this.nextId, byImage: new Map([...this.reserved, ...ranges]) };
  }

  /** Each binary is parsed once, however many workers ask. */
  describe(image: number): Promise<DescribedImage> {
    return getOrAdd(this.described, image, () =>
      this.load(image).catch((error: unknown) => {
        // A server that has failed may answer the next time.
        this.described.delete(image);
        throw error;
      }),
    );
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
    for (const image of changed) {
      this.described.delete(image);
      this.byImage.delete(image);
    }
    return changed;
  }

  binaryName(image: number): string {
    const { kind, path } = this.images[image];
    return kind === "anonymous" ? path || "//anon" : baseName(path);
  }

  nameOf(id: number): FunctionName {
    return getOrAdd(this.names, id, () => {
      if (isPause(id)) return { name: `[${PAUSES[id - FIRST_PAUSE]}]`, binary: "", image: 0, isPause: true };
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

  /** Not demangled. */
  symbolOf(id: number): string {
    if (id < this.images.length || isPause(id)) return this.nameOf(id).name;
    const { first, table } = this.functionsWith(id);
    return table.symbol(id - first) || this.nameOf(id).name;
  }

  identityOf(image: number): BinaryIdentity {
    const { name, path, buildId, fileBuildId, status } = this.statusOf(image);
    return { name, path, buildId: status === "found" ? (fileBuildId ?? buildId) : buildId };
  }

  /** The function that this one stands for on a call stack: `foo` for `foo.cold`. */
  frameOf(id: number): number {
    if (id < this.images.length || isPause(id)) return id;
    const { first, bounds } = this.functionsWith(id);
    return first + bounds.frame[id - first];
  }

  /** The binary, and the file that has its DWARF. */
  async filesOf(image: number): Promise<{ binary?: ElfFile; dwarf?: FileRef }> {
    await this.describe(image);
    const match = this.matches.get(image) ?? {};
    const { binary } = match;
    return { binary, dwarf: binary && (await this.finder.findDwarf(this.images[image], match)) };
  }

  /** The images that have been asked for. */
  touched(): number[] {
    return [...this.described.keys()].sort((a, b) => a - b);
  }

  /** All files that serve an image. */
  async heldFor(image: number): Promise<Held> {
    const { binary, dwarf } = await this.filesOf(image);
    const { debug, refused } = this.matches.get(image) ?? {};
    return { files: [...new Set([binary?.file, debug?.file, dwarf])].filter((file) => !!file), refused };
  }

  /** Among all symbols of the binaries that have been touched. It reads every name. */
  idsNamed(name: string): number[] {
    return [...this.byImage.values()].flatMap(({ first, bounds, table }) =>
      [...bounds.function.keys()].filter((n) => table.name(n) === name).map((n) => first + n),
    );
  }

  functionAt(image: number, offset: bigint): number {
    const own = this.byImage.get(image);
    return own
      ? own.first + own.bounds.function[lastAtOrBefore(own.bounds.offset, (start) => start <= offset)]
      : image;
  }

  /** By an offset as its mapping has it. */
  functionAtMapped(image: number, offset: number): number {
    const inFile = offset + (this.byImage.get(image)?.bias ?? 0);
    return inFile < 0 ? image : this.functionAt(image, BigInt(inFile));
  }

  /** The offsets of a function's code. */
  stretchesOf(id: number): Interval[] {
    if (id < this.images.length || isPause(id)) return [];
    return this.stretchesIn(this.functionsWith(id).image, id);
  }

  /** All of a binary's code by function, or `only` that of one. */
  stretchesIn(image: number, only?: number): (Interval & { id: number; isNamed: () => boolean })[] {
    const own = this.byImage.get(image);
    if (!own) return [];
    const { first, bounds, code, table } = own;
    return Array.from(bounds.function).flatMap((index, n) =>
      (only === undefined || only === first + index ? code : [])
        .map(({ offset, size }) => ({
          id: first + index,
          isNamed: () => table.name(index) !== "",
          from: later(offset, BigInt(bounds.offset[n])),
          until: earlier(offset + size, BigInt(bounds.offset[n + 1] ?? 2 ** 32)),
        }))
        .filter(({ from, until }) => from < until),
    );
  }

  /** Without the binary, an address is an offset. */
  addressOf(image: number, offset: bigint): bigint {
    const segment = this.segmentsOf(image).find(
      (each) => offset >= each.offset && offset < each.offset + each.size,
    );
    if (segment) return offset - segment.offset + segment.address;
    return this.images[image].pid === undefined ? offset : offset + (this.images[image].start ?? 0n);
  }

  offsetsOf(image: number, { from, until }: Interval): Interval[] {
    if (!this.byImage.has(image)) return [{ from, until }];
    return this.segmentsOf(image)
      .filter(({ address, size }) => from < address + size && address < until)
      .map(({ offset, address, size }) => ({
        from: later(from, address) - address + offset,
        until: earlier(until, address + size) - address + offset,
      }));
  }

  variableName(image: number, object: number): string | undefined {
    return this.byImage.get(image)?.variables.name(object);
  }

  variableAt(image: number, address: bigint): { name: string; address: bigint; size: number } | undefined {
    const own = this.byImage.get(image);
    const at = own ? lastAtOrBefore(own.objects.address, (start) => start <= address) : -1;
    if (!own || at < 0 || address >= own.objects.address[at] + own.objects.size[at]) return undefined;
    return {
      name: own.variables.name(at),
      address: own.objects.address[at],
      size: Number(own.objects.size[at]),
    };
  }

  /** Only an image that `hasRun` has its symbols read. */
  async survey(image: number, hasRun: boolean): Promise<{ status: BinaryStatus; offers: Offer[] }> {
    if (hasRun) await this.describe(image);
    const match =
      (hasRun ? this.matches.get(image) : undefined) ?? (await this.finder.find(this.images[image], hasRun));
    const { binary, debug } = match;
    const hasLines =
      binary?.hasDwarf ||
      debug?.hasDwarf ||
      (hasRun && !!(await this.finder.findDwarf(this.images[image], match)));
    const has = { code: binary?.hasCode, symbols: binary?.hasSymtab || debug, lines: hasLines };
    return { status: this.statusOf(image, match), offers: OFFERS.filter((offer) => has[offer]) };
  }

  statusOf(id: number, match = this.matches.get(id) ?? {}): BinaryStatus {
    const image = { ...this.images[id], name: this.binaryName(id) };
    const { binary, debug, refused } = match;
    const unusable = refused?.problem && { ...refused.problem, file: refused.name };
    // Names alone are of no use to trace.
    if (!binary || (!binary.hasCode && this.finder.resolver.recording.trace?.kind === "etm")) {
      if (image.kind === "placeholder" || image.kind === "anonymous") return { ...image, status: "none" };
      return refused
        ? { ...image, status: "mismatch", file: refused.name, fileBuildId: refused.buildId, unusable }
        : { ...image, status: "missing" };
    }
    const file = { ...image, file: binary.file.name, fileBuildId: binary.buildId };
    const matchedBy = image.buildId && binary.buildId ? "build ID" : "path";
    return {
      ...file,
      status: "found",
      matchedBy,
      unusable,
      stripped: !binary.hasSymtab && !debug,
      isUnpatched: image.kind === "kernel" && !binary.isMade,
    };
  }

  /** Those with code. None without the binary. */
  segmentsOf(image: number): LoadSegment[] {
    return this.byImage.get(image)?.code ?? [];
  }

  private functionsWith(id: number): Functions {
    return this.tables[lastAtOrBefore(this.tables, ({ first }) => first <= id)];
  }

  private allocateIds(image: number, count: number): number {
    const reserved = this.reserved.get(image);
    this.reserved.delete(image);
    if (reserved?.count === count) return reserved.first;
    this.nextId += count;
    return this.nextId - count;
  }

  private async load(image: number): Promise<DescribedImage> {
    const { anchor: named, start, packedAt } = this.images[image];
    const match = await this.finder.find(this.images[image]);
    const { binary } = match;
    const anchor = binary?.isMade && start !== undefined ? START : named;
    const symbols =
      binary && (await this.finder.resolver.elves.symbols(binary.file, match.debug?.file, anchor));
    // Without its anchor, no one knows where the kernel was loaded.
    const isUsable = symbols && (!anchor || symbols.anchorOffset !== undefined);
    this.matches.set(image, isUsable ? match : { refused: match.refused });
    if (!binary || !isUsable) return { image, ...NO_FILE };

    const { bounds, segments, objects } = symbols;
    const code = segmentsOf(segments).filter(({ isCode }) => isCode);
    // What is mapped from an APK begins with the page of its library's code.
    const packed = packedAt === undefined ? 0 : Number(code.at(0)?.offset ?? 0n);
    const bias = symbols.anchorOffset ?? packed - (packed % PAGE_BYTES);
    const first = this.allocateIds(image, bounds.offset.length);
    const functions = { ...symbols, image, first, code, bias };
    this.tables.splice(this.tables.findLastIndex((table) => table.first <= first) + 1, 0, functions);
    this.byImage.set(image, functions);
    const file = binary.hasCode ? binary.file : undefined;
    return {
      image,
      code: file,
      codeSize: file?.size ?? 0,
      bias,
      firstFunction: first,
      bounds,
      segments,
      objects,
    };
  }
}

export interface DescribedImage extends ImageDescription {
  image: number;
  code?: FileRef;
}
