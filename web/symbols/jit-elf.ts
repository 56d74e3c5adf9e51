// Makes one ELF file out of all functions in a jit-PID.dump, the log of a JIT compiler, so that their names,
// code and source lines are read like those of any binary.
//
// Several functions can have had the same run-time address. So in the ELF file they lie one after the other,
// at link-time addresses of our choosing, as they do in the files of `perf inject --jit`. A function's
// "offset" is its distance from the start of that file's code.

import { lastIndexAtOrBefore } from "../base/collections.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import { type JitDump, WindowedReader } from "./jit-dump-parser.ts";
import { makeDwarfSections } from "./made-dwarf.ts";
import { makeElf, MAPPING_START_SYMBOL } from "./made-elf.ts";

/** Where a direct branch goes. `address` is a link-time address if `isInFile`, and else a run-time one. */
export interface BranchDestination {
  address: bigint;
  isInFile: boolean;
}

/** The link-time address of offset 0. It is not 0, because in DWARF that marks code which was discarded. */
const FIRST_ADDRESS = 0x10000;
/** A function keeps its place within a cache line, and so also the alignment of its instructions. */
const CACHE_LINE_BYTES = 64;
const CHUNK_BYTES = 4 << 20;

export class JitElf {
  /** The offset of each of the dump's functions. */
  readonly offsets: number[] = [];
  private readonly codeSize: number = 0;
  /** The function that began at a run-time address, or undefined if several did. It is filled on demand. */
  private readonly functionByEntry = new Map<bigint, number | undefined>();

  constructor(
    private readonly dumpFile: FileRef,
    private readonly dump: JitDump,
  ) {
    for (const { address, size } of dump.functions) {
      const lineStart = Math.ceil(this.codeSize / CACHE_LINE_BYTES) * CACHE_LINE_BYTES;
      const offset = lineStart + Number(address % BigInt(CACHE_LINE_BYTES));
      this.offsets.push(offset);
      this.codeSize = offset + size;
    }
  }

  /** Writes the ELF file to the platform's temporary storage. */
  write(platform: Platform): Promise<FileRef> {
    const { functions, machine } = this.dump;
    const address = BigInt(FIRST_ADDRESS);
    const symbols = functions.map(({ name, size }, index) => ({
      name,
      size,
      address: this.addressOf(index),
    }));
    const withLines = functions.flatMap(({ size, lines }, index) =>
      lines ? { address: FIRST_ADDRESS + this.offsets[index], size, lines } : [],
    );
    return makeElf(platform, this.dumpFile.name, {
      machine,
      address,
      size: this.codeSize,
      symbols: [{ name: MAPPING_START_SYMBOL, address, size: 0 }, ...symbols],
      code: this.readCode(platform),
      sections: makeDwarfSections(withLines),
    });
  }

  /**
   * Corrects the `target` that a disassembler has worked out for the direct branch at the link-time address
   * `branch`. A target outside the branch's function is wrong, because the functions have been rearranged.
   */
  destinationOf(branch: bigint, target: bigint): BranchDestination {
    const index = lastIndexAtOrBefore(this.offsets, (offset) => FIRST_ADDRESS + offset <= branch);
    if (index < 0) return { address: target, isInFile: false };
    const { address, size } = this.dump.functions[index];
    // A direct branch is relative to its own address. So the target's distance from the start of the branch's
    // function is the same in the ELF file as it was at run time.
    const distance = BigInt.asIntN(64, target - this.addressOf(index));
    if (distance >= 0 && distance < size) return { address: target, isInFile: true };

    const runTimeTarget = BigInt.asUintN(64, address + distance);
    const callee = this.onlyFunctionAt(runTimeTarget);
    if (callee === undefined) return { address: runTimeTarget, isInFile: false };
    return { address: this.addressOf(callee), isInFile: true };
  }

  private addressOf(index: number): bigint {
    return BigInt(FIRST_ADDRESS + this.offsets[index]);
  }

  /** A placement is an address to which a function was loaded or moved, so a function can have several. */
  private onlyFunctionAt(entry: bigint): number | undefined {
    const { functionByEntry } = this;
    if (functionByEntry.size === 0) {
      for (const { address, function: index } of this.dump.placements) {
        const isOnly = !functionByEntry.has(address) || functionByEntry.get(address) === index;
        functionByEntry.set(address, isOnly ? index : undefined);
      }
    }
    return functionByEntry.get(entry);
  }

  /** Yields the code of all functions at their offsets, with zeros between them. */
  private async *readCode(platform: Platform): AsyncGenerator<Uint8Array, void> {
    const reader = new WindowedReader(platform.open(this.dumpFile));
    const { functions } = this.dump;
    let chunkStart = 0;
    let chunk = new Uint8Array();
    for (const [index, { fileOffset, size }] of functions.entries()) {
      const offset = this.offsets[index];
      if (offset + size > chunkStart + chunk.length) {
        // The function does not fit. The chunk is cut after the previous function, and the next chunk begins
        // with the zeros between the two.
        const previousEnd = index === 0 ? 0 : this.offsets[index - 1] + functions[index - 1].size;
        yield chunk.subarray(0, previousEnd - chunkStart);
        chunkStart = previousEnd;
        chunk = new Uint8Array(Math.max(CHUNK_BYTES, offset + size - chunkStart));
      }
      chunk.set(await reader.read(fileOffset, size), offset - chunkStart);
    }
    yield chunk.subarray(0, this.codeSize - chunkStart);
  }
}
