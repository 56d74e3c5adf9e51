/** The code of a trace that comes without perf's mappings. */
import { InputError } from "../base/input-error.ts";
import type { Core } from "../core/module.ts";
import { readRange, startsWith } from "../io/byte-source.ts";
import { baseName, normalize } from "../io/folders.ts";
import type { FileRef, Host } from "../io/host.ts";
import { type ElfFile, ElfFiles } from "../symbols/elf-files.ts";
import { Machine, makeElf } from "../symbols/made-elf.ts";

/** A binary, and where its first byte was loaded. Without an address, an ELF file lies where it was linked. */
export interface Placement {
  file: FileRef;
  address?: bigint;
}

export interface Loaded {
  /** Its name is the path of the mapping. */
  file: FileRef;
  start: bigint;
  size: number;
  offset: number;
}

export class Memory {
  /** A later one hides what lies under it. */
  readonly loaded: Loaded[] = [];
  private readonly elves: ElfFiles;

  constructor(
    private readonly host: Host,
    core: Core,
    private readonly isAarch64: boolean,
  ) {
    this.elves = new ElfFiles(host, core);
  }

  /** Part of a file, as it lay in memory. */
  async addDump(file: FileRef, start: bigint, offset = 0, length = file.size): Promise<void> {
    const size = Math.min(length, file.size - offset);
    if (size <= 0) return;
    if (await this.linkedElf(file))
      return void this.loaded.push({ file: this.named(file), start, size, offset });
    const made = await makeElf(this.host, `/0x${start.toString(16)}/${baseName(file.name)}`, {
      machine: this.isAarch64 ? Machine.AARCH64 : Machine.ARM,
      address: start,
      size,
      symbols: [],
      code: { ...file, start: file.start + offset, size },
    });
    this.loaded.push({ file: made, start, size, offset: made.codeOffset });
  }

  async place({ file, address }: Placement): Promise<void> {
    if (!(await this.linkedElf(file))) {
      if (startsWith(await readRange(this.host.open(file), 0, 4), "\x7fELF"))
        throw new InputError(
          `${file.name} has no linked Arm code.`,
          "Give the program or library that ran, not its object or debug file.",
        );
      if (address === undefined)
        throw new InputError(
          `${file.name} is no ELF file, so it does not say where it was loaded.`,
          "Give its address.",
        );
      return this.addDump(file, address);
    }
    const segments = await this.elves.segments(file);
    const shift = address === undefined ? 0n : address - (segments[0].address - segments[0].offset);
    for (const { address: linked, offset, size } of segments.filter(({ isCode }) => isCode))
      this.loaded.push({
        file: this.named(file),
        start: BigInt.asUintN(64, linked + shift),
        size: Number(size),
        offset: Number(offset),
      });
  }

  private async linkedElf(file: FileRef): Promise<ElfFile | undefined> {
    const elf = await this.elves.identify(file);
    const isArm = elf?.machine === Machine.ARM || elf?.machine === Machine.AARCH64;
    return isArm && elf.hasCode && !elf.isRelocatable ? elf : undefined;
  }

  private named(file: FileRef): FileRef {
    return { ...file, name: `/${normalize(file.name)}` };
  }
}
