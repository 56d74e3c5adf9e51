import { getOrAdd } from "../base/collections.ts";
import type { Core } from "../core/module.ts";
import { decompress } from "../io/archives/archives.ts";
import { readRange } from "../io/byte-source.ts";
import type { FileRef, Host } from "../io/host.ts";
import { extent, type Finding, warning } from "../perf/finding.ts";
import type { Recording } from "../perf/recording.ts";
import { type ElfFile, ElfFiles } from "./elf-files.ts";
import { InnerArchives } from "./inner-archives.ts";
import { type ElfPlan, Machine, makeElf } from "./made-elf.ts";
import { Places } from "./search-path.ts";
import { textOf } from "./symbol-lists.ts";

const LARGEST_LIST = 256 << 20;

/** What finding and making binaries needs. */
export class BinaryResolver {
  readonly elves: ElfFiles;
  readonly places: Places;
  /** What is wrong with the places and files that were searched. */
  readonly notes: Finding[] = [];
  private readonly inner: InnerArchives;
  private readonly made = new Map<unknown, { inputs: unknown[]; result: Promise<unknown> }[]>();

  constructor(
    readonly host: Host,
    readonly core: Core,
    readonly recording: Recording,
  ) {
    this.elves = new ElfFiles(host, core);
    this.places = new Places(host.localFiles ?? []);
    this.inner = new InnerArchives(host, core, this.places, this.notes);
  }

  /** Makes the archives inside the given folders places too. Returns whether there are any. */
  openArchivesInFolders(): Promise<boolean> {
    return this.inner.open();
  }

  /** The same inputs give the very same file, which is how a search knows that nothing has changed. */
  once<Result>(subject: unknown, inputs: unknown[], make: () => Promise<Result>): Promise<Result> {
    const earlier = getOrAdd(this.made, subject, () => []);
    let entry = earlier.find((each) => each.inputs.every((input, n) => input === inputs[n]));
    if (!entry) earlier.push((entry = { inputs, result: make() }));
    return entry.result as Promise<Result>;
  }

  async identify(file: FileRef, mayBeCompressed: boolean): Promise<ElfFile | undefined> {
    const elf = await this.elves.identify(file);
    if (elf || !mayBeCompressed || !/\.ko\.\w+$|\/elf$/i.test(file.name)) return elf;
    const plain = await this.once(file, ["plain"], () => decompress(this.host, this.core, file));
    return plain.isWhole ? this.elves.identify(plain.file) : undefined;
  }

  /** A file of the same path can be another architecture's, such as this machine's own. */
  fitsMachine({ machine, isMade }: ElfFile): boolean {
    if (isMade) return true;
    const { trace, machine: recorded } = this.recording;
    const isArm =
      trace?.kind === "etm" || trace?.kind === "spe" || /^(arm|aarch)/.test(recorded.architecture ?? "");
    return (
      (machine === Machine.ARM || machine === Machine.AARCH64) === isArm || (!isArm && !recorded.architecture)
    );
  }

  /** Of a list of symbols. One that is too large is empty, since half a list would give wrong names. */
  async text(file: FileRef): Promise<string> {
    if (file.size <= LARGEST_LIST) return textOf(await readRange(this.host.open(file), 0, file.size));
    this.notes.push(
      warning("list-too-large", {
        message: `${file.name} is larger than the ${LARGEST_LIST >> 20} MiB that a list of symbols may have, and was not read.`,
        fix: "Check that it is the right file, or take out the lines of code that did not run.",
        extent: extent(file.size, "byte"),
      }),
    );
    return "";
  }

  /** `start` is the address of the mapping's offset 0. */
  async make(name: string, plan: Omit<ElfPlan, "machine">, start?: bigint): Promise<ElfFile | undefined> {
    const { architecture = "aarch64" } = this.recording.machine;
    const machine = /^(aarch|arm)64/.test(architecture)
      ? Machine.AARCH64
      : architecture.startsWith("arm")
        ? Machine.ARM
        : 0;
    const symbols =
      start === undefined ? plan.symbols : [{ name: START, address: start, size: 0 }, ...plan.symbols];
    return this.elves.identify(await makeElf(this.host, name, { ...plan, machine, symbols }));
  }
}

/** In a made file, the symbol that marks where its mapping begins. */
export const START = "$start";
