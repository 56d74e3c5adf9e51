// Finds where the instructions of a binary begin, and reads their opcodes, for the disassembler. That is easy
// for AArch64, whose instructions all have four bytes. A binary for 32-bit Arm mixes Arm code, Thumb code and
// data, so its symbols are needed, and Thumb code must be read from a known start. The inspector, a
// WebAssembly module, does that work.
//
// All offsets are offsets in the binary's file. A range includes `from` and excludes `until`.

import { lastIndexAtOrBefore } from "../base/collections.ts";
import type { RowOf } from "../core/columns.ts";
import { CodeKind, OUTSIDE_IT_BLOCK } from "../core/enums.ts";
import type { CodeKinds, Inspector, InstructionTable } from "../core/inspector.ts";
import type { OpcodeReader } from "./opcode-reader.ts";

export const A64_INSTRUCTION_BYTES = 4;

/** An instruction, or up to four bytes of data. core/arch/instruction.h explains the fields. */
export interface EncodedInstruction extends RowOf<InstructionTable> {
  offset: number;
}

export interface InstructionFinder {
  /** Whether the instructions of all code can be found, and not only those of the named functions. */
  readonly knowsAllCode: boolean;
  /** Returns the instructions and data that lie wholly in a range. Code of an unknown kind is left out. */
  find(from: number, until: number): Promise<EncodedInstruction[]>;
}

export class A64Finder implements InstructionFinder {
  readonly knowsAllCode = true;

  constructor(private readonly opcodes: OpcodeReader) {}

  async find(from: number, until: number): Promise<EncodedInstruction[]> {
    const size = A64_INSTRUCTION_BYTES;
    if (from % size !== 0) return [];
    const bytes = await this.opcodes.read(from, until);
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const instructions: EncodedInstruction[] = [];
    for (let start = 0; start + size <= bytes.length; start += size) {
      const opcode = view.getUint32(start, /* littleEndian= */ true);
      instructions.push({
        offset: from + start,
        size,
        opcode,
        kind: CodeKind.A64,
        itCondition: OUTSIDE_IT_BLOCK,
      });
    }
    return instructions;
  }
}

/** The instructions of one range of the file that has one kind of code. */
interface SplitRange extends InstructionTable {
  offset: Uint32Array;
}

/** The cache of split ranges is emptied when it has this many instructions. */
const MAX_CACHED_INSTRUCTIONS = 4 << 20;

export class Aarch32Finder implements InstructionFinder {
  readonly knowsAllCode: boolean;
  /** The keys are rows of `kinds.bounds`, each of which begins a range that ends at the next row's offset. */
  private readonly splitRanges = new Map<number, SplitRange>();
  private cachedInstructions = 0;

  constructor(
    private readonly opcodes: OpcodeReader,
    private readonly inspector: Inspector,
    private readonly kinds: CodeKinds,
  ) {
    this.knowsAllCode = kinds.hasMappingSymbols;
  }

  async find(from: number, until: number): Promise<EncodedInstruction[]> {
    const { bounds } = this.kinds;
    const instructions: EncodedInstruction[] = [];
    const firstRow = Math.max(
      0,
      lastIndexAtOrBefore(bounds.offset, (start) => start <= from),
    );
    for (let row = firstRow; row + 1 < bounds.offset.length && bounds.offset[row] < until; row++) {
      if (bounds.kind[row] === CodeKind.UNKNOWN) continue;
      const { offset, size, opcode, kind, itCondition } =
        this.splitRanges.get(row) ?? (await this.split(row));
      const first = lastIndexAtOrBefore(offset, (start) => start < from) + 1;
      for (let n = first; n < offset.length && offset[n] + size[n] <= until; n++) {
        instructions.push({
          offset: offset[n],
          size: size[n],
          opcode: opcode[n],
          kind: kind[n],
          itCondition: itCondition[n],
        });
      }
    }
    return instructions;
  }

  private async split(row: number): Promise<SplitRange> {
    const { bounds, hasMappingSymbols } = this.kinds;
    const from = bounds.offset[row];
    const bytes = await this.opcodes.read(from, bounds.offset[row + 1]);
    // The last argument says that the code may have constants between its instructions. Mapping symbols
    // (`$a`, `$t` and `$d`) would give such data ranges of its own.
    const table = this.inspector.splitAarch32(bytes, from, bounds.kind[row], !hasMappingSymbols);
    const range = { ...table, offset: offsetsFromSizes(from, table.size) };

    if (this.cachedInstructions > MAX_CACHED_INSTRUCTIONS) {
      this.splitRanges.clear();
      this.cachedInstructions = 0;
    }
    this.splitRanges.set(row, range);
    this.cachedInstructions += range.offset.length;
    return range;
  }
}

/** Returns where each of some consecutive instructions begins, if the first begins at `start`. */
export function offsetsFromSizes(start: number, sizes: Uint8Array): Uint32Array {
  const offsets = new Uint32Array(sizes.length);
  let offset = start;
  for (const [n, size] of sizes.entries()) {
    offsets[n] = offset;
    offset += size;
  }
  return offsets;
}
