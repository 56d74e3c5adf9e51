// Builds the memory map for imported trace. Decoding needs the code that ran, and trace from a debugger has
// none of perf's MMAP records to say at which addresses that code lay. So the map is put together from the
// debugger's dumps of memory, and from the binaries and addresses that the user gives. convert.ts then writes
// an MMAP record for each mapping. A segment here is an ELF segment, and the `core` is Sightline's C++
// compiled to WebAssembly, which parses ELF files.

import { formatHex } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import type { Core } from "../core/module.ts";
import { readRange, startsWith } from "../io/byte-source.ts";
import { baseName, normalizePath } from "../io/folders.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import { Signature } from "../io/signatures.ts";
import { ElfFiles } from "../symbols/elf-files.ts";
import { isArmMachine, Machine } from "../symbols/elf-format.ts";
import { makeElf } from "../symbols/made-elf.ts";

/** A binary that the user gives, and where it was loaded. */
export interface BinaryPlacement {
  file: FileRef;
  /**
   * The run-time address of the file's first byte. If it is undefined, the file must be an ELF file, and is
   * mapped at its link-time addresses.
   */
  address?: bigint;
}

/**
 * What becomes one MMAP record: `size` bytes from `offset` in an ELF file, which lay at the address `start`.
 */
export interface CodeMapping {
  /** The name of this file is also the path in the record. */
  file: FileRef;
  start: bigint;
  size: number;
  offset: number;
}

const withAbsoluteName = (file: FileRef): FileRef => ({ ...file, name: `/${normalizePath(file.name)}` });

export class MemoryMap {
  /** Where mappings overlap, the later mapping wins. */
  readonly mappings: CodeMapping[] = [];
  private readonly elfFiles: ElfFiles;

  constructor(
    private readonly platform: Platform,
    core: Core,
    private readonly isAarch64: boolean,
  ) {
    this.elfFiles = new ElfFiles(platform, core);
  }

  /**
   * Maps `length` bytes from `offset` in a file at the address `start`. Anything but an Arm executable or
   * shared library with code is taken for bare machine code, and is wrapped in an ELF file so that it can be
   * read like any other binary.
   */
  async addDump(file: FileRef, start: bigint, offset = 0, length = file.size): Promise<void> {
    const size = Math.min(length, file.size - offset);
    if (size <= 0) return;
    if (await this.isLinkedArmElf(file)) {
      this.mappings.push({ file: withAbsoluteName(file), start, size, offset });
      return;
    }
    const elf = await makeElf(this.platform, `/${formatHex(start)}/${baseName(file.name)}`, {
      machine: this.isAarch64 ? Machine.AARCH64 : Machine.ARM,
      address: start,
      size,
      symbols: [],
      code: { ...file, start: file.start + offset, size },
    });
    this.mappings.push({ file: elf, start, size, offset: elf.codeOffset });
  }

  /** Maps the code segments of an ELF file, or the whole of a file that is not ELF. */
  async addBinary({ file, address }: BinaryPlacement): Promise<void> {
    if (await this.isLinkedArmElf(file)) {
      await this.addCodeSegments(file, address);
      return;
    }
    if (startsWith(await readRange(this.platform.open(file), 0, Signature.ELF.length), Signature.ELF)) {
      throw new InputError(
        `${file.name} has no linked Arm code.`,
        "Give the program or library that ran, not its object or debug file.",
      );
    }
    if (address === undefined) {
      throw new InputError(
        `${file.name} is no ELF file, so it does not say where it was loaded.`,
        "Give its address.",
      );
    }
    await this.addDump(file, address);
  }

  private async addCodeSegments(file: FileRef, loadAddress: bigint | undefined): Promise<void> {
    const segments = await this.elfFiles.readSegments(file);
    // The load bias is the run-time address less the link-time address. The link-time address of the file's
    // first byte is the first segment's address less that segment's file offset.
    const loadBias =
      loadAddress === undefined ? 0n : loadAddress - (segments[0].address - segments[0].offset);
    for (const { address, offset, size } of segments.filter(({ isCode }) => isCode)) {
      this.mappings.push({
        file: withAbsoluteName(file),
        start: BigInt.asUintN(64, address + loadBias),
        size: Number(size),
        offset: Number(offset),
      });
    }
  }

  private async isLinkedArmElf(file: FileRef): Promise<boolean> {
    const elf = await this.elfFiles.identify(file);
    return !!elf && isArmMachine(elf.machine) && elf.hasCode && !elf.isRelocatable;
  }
}
