// Writes the least DWARF that gives source lines, for an ELF file that Sightline makes from a JIT compiler's
// dump. The lines are then read like those of any binary. The format is DWARF 4, whose sections 6.2 (line
// numbers) and 7.5 (debugging information entries) have the constants' names.

import { getOrAdd, splitIntoBatches } from "../base/collections.ts";
import { concatBytes } from "../io/byte-source.ts";
import type { JitLines } from "./jit-debug-info.ts";

/** A function's code in the ELF file, and its source lines. Addresses must fit in 32 bits. */
export interface CodeWithLines {
  address: number;
  size: number;
  lines: JitLines;
}

/** The lines of a compilation unit are read all at once, so a unit has only this many functions. */
const FUNCTIONS_PER_UNIT = 256;
const DWARF_VERSION = 4;
const ADDRESS_BYTES = 8;

const DW_TAG_compile_unit = 0x11;
const DW_CHILDREN_no = 0;
const DW_AT = { stmt_list: 0x10, low_pc: 0x11, high_pc: 0x12 } as const;
const DW_FORM = { addr: 0x01, sec_offset: 0x17 } as const;
const DW_LNS = { copy: 1, advance_pc: 2, advance_line: 3, set_file: 4 } as const;
const DW_LNE = { end_sequence: 1, set_address: 2 } as const;
/** An extended opcode begins with this byte and its length. */
const EXTENDED_OPCODE = 0;

const UNIT_ABBREVIATION = 1;
const ABBREVIATIONS = [
  [UNIT_ABBREVIATION, DW_TAG_compile_unit, DW_CHILDREN_no],
  [DW_AT.stmt_list, DW_FORM.sec_offset],
  [DW_AT.low_pc, DW_FORM.addr],
  [DW_AT.high_pc, DW_FORM.addr],
  // Two zeros end the attributes, and another ends the table.
  [0, 0, 0],
].flat();

/** The fields of a line table's header that follow `header_length`, up to the file names. */
const LINE_PARAMETERS = Object.values({
  minimum_instruction_length: 1,
  maximum_operations_per_instruction: 1,
  default_is_stmt: 1,
  line_base: 0,
  line_range: 1,
  opcode_base: 13,
  standard_opcode_lengths: [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1],
  include_directories: 0,
}).flat();

const u16 = (value: number): number[] => [value & 0xff, (value >>> 8) & 0xff];
const u32 = (value: number): number[] => [...u16(value), ...u16(value >>> 16)];
const u64 = (value: number): number[] => [...u32(value), ...u32(0)];

/** Encodes a number as signed LEB128, which for a number that is not negative also reads as unsigned. */
function leb128(value: number): number[] {
  const bytes: number[] = [];
  let rest = value;
  while (rest < -64 || rest >= 64) {
    bytes.push((rest & 0x7f) | 0x80);
    rest = Math.floor(rest / 128);
  }
  return [...bytes, rest & 0x7f];
}

/** Puts `unit_length` or `header_length` before the parts that it counts. */
function withLength(...parts: ArrayLike<number>[]): Uint8Array {
  const contents = concatBytes(parts.map((part) => Uint8Array.from(part)));
  return concatBytes([Uint8Array.from(u32(contents.length)), contents]);
}

/** Appends the opcodes for one function. `fileNumbers` numbers the unit's files from 1. */
function addSequence(program: number[], code: CodeWithLines, fileNumbers: Map<string, number>): void {
  const { offsets, lines, files } = code.lines;
  program.push(EXTENDED_OPCODE, 1 + ADDRESS_BYTES, DW_LNE.set_address, ...u64(code.address));
  let offset = 0;
  let line = 1;
  for (let row = 0; row < offsets.length && offsets[row] < code.size; row++) {
    if (files[row] !== files[row - 1]) {
      program.push(DW_LNS.set_file, ...leb128(getOrAdd(fileNumbers, files[row], () => fileNumbers.size + 1)));
    }
    program.push(DW_LNS.advance_pc, ...leb128(offsets[row] - offset));
    program.push(DW_LNS.advance_line, ...leb128(lines[row] - line), DW_LNS.copy);
    offset = offsets[row];
    line = lines[row];
  }
  program.push(DW_LNS.advance_pc, ...leb128(code.size - offset), EXTENDED_OPCODE, 1, DW_LNE.end_sequence);
}

function lineTable(functions: CodeWithLines[]): Uint8Array {
  const program: number[] = [];
  const fileNumbers = new Map<string, number>();
  for (const code of functions) addSequence(program, code, fileNumbers);
  // After its own zero byte, a name has zeros for its folder, time and size. An empty name ends the list.
  const fileNames = [...fileNumbers.keys()].map((file) => `${file || "<unknown>"}\0\0\0\0`).join("");
  const header = withLength(LINE_PARAMETERS, new TextEncoder().encode(`${fileNames}\0`));
  return withLength(u16(DWARF_VERSION), header, program);
}

function compilationUnit(functions: CodeWithLines[], lineTableOffset: number): Uint8Array {
  const last = functions[functions.length - 1];
  const header = [...u16(DWARF_VERSION), ...u32(/* debug_abbrev_offset */ 0), ADDRESS_BYTES];
  const attributes = [
    ...u32(lineTableOffset),
    ...u64(functions[0].address),
    ...u64(last.address + last.size),
  ];
  return withLength(header, [UNIT_ABBREVIATION], attributes);
}

/**
 * Returns the contents of the DWARF sections by their names. `functions` are in the order of their addresses.
 */
export function makeDwarfSections(functions: CodeWithLines[]): Record<string, Uint8Array> {
  if (functions.length === 0) return {};
  const units: Uint8Array[] = [];
  const lineTables: Uint8Array[] = [];
  let lineTableOffset = 0;
  for (const batch of splitIntoBatches(functions, FUNCTIONS_PER_UNIT)) {
    const table = lineTable(batch);
    units.push(compilationUnit(batch, lineTableOffset));
    lineTables.push(table);
    lineTableOffset += table.length;
  }
  return {
    ".debug_abbrev": Uint8Array.from(ABBREVIATIONS),
    ".debug_info": concatBytes(units),
    ".debug_line": concatBytes(lineTables),
  };
}
