// Links a Linux kernel module as the kernel's loader did. A `.ko` file is a relocatable ELF object, so its
// sections have no addresses and its branches no targets. To follow trace through it, this file lays out the
// sections of code and applies the relocations of AArch64 branches. kernel-code.ts calls `linkModule` with
// the tables that our C++ ELF parser has read from the file.
//
// The tables are `sections` (the sections of code), `symbols` with their `names`, and `branches` (the
// relocations). Each table has one array for each field. `row` is an index into `sections` or `branches`, and
// `symbol` is an index into `symbols` and `names`. A bare "offset" counts from the start of the module in
// memory, but `sections.offset` has file offsets, and `branches.offset` has offsets within a section.

import type { ModuleTables } from "../core/module.ts";
import { type ByteSource, readRange } from "../io/byte-source.ts";
import { SHN_UNDEF } from "./elf-format.ts";
import type { ElfContents, MadeSymbol } from "./made-elf.ts";

const MAX_MODULE_BYTES = 256 << 20;
const INSTRUCTION_BYTES = 4;

/** What is known about the module as it was loaded. */
export interface ModuleInMemory {
  /** The address of the start of the module. */
  start: bigint;
  /** The module's own functions, as kallsyms lists them. */
  functions: MadeSymbol[];
  /** The addresses of the symbols of the kernel and of other modules, by name. */
  callableSymbols: ReadonlyMap<string, bigint>;
  /**
   * The distance from the start of the module to its first section of code, if simpleperf has recorded it.
   */
  textOffset?: number;
}

/** The distance of each section from the start of the module, by its section index (`st_shndx`). */
type SectionOffsets = Map<number, number>;

/**
 * Works out the offsets of those sections that have a function in kallsyms whose name is unique in the
 * module.
 */
function sectionOffsetsFromKallsyms(
  { symbols, names }: ModuleTables,
  { start, functions }: ModuleInMemory,
): SectionOffsets {
  const nameCounts = new Map<string, number>();
  for (const name of names) nameCounts.set(name, (nameCounts.get(name) ?? 0) + 1);
  const functionOffsets = new Map(functions.map(({ name, address }) => [name, Number(address - start)]));

  const offsets: SectionOffsets = new Map();
  for (const [symbol, name] of names.entries()) {
    const shndx = symbols.section[symbol];
    const functionOffset = functionOffsets.get(name);
    if (functionOffset === undefined || nameCounts.get(name) !== 1 || offsets.has(shndx)) continue;
    // In a relocatable file, `st_value` is the symbol's offset in its section.
    offsets.set(shndx, functionOffset - symbols.value[symbol]);
  }
  return offsets;
}

/**
 * Decides where each section lay in memory. A section lies where kallsyms or simpleperf says, and otherwise
 * follows the section before it. A section that would lie outside MAX_MODULE_BYTES is left out.
 */
function layOutSections(tables: ModuleTables, inMemory: ModuleInMemory): SectionOffsets {
  const { sections } = tables;
  const knownOffsets = sectionOffsetsFromKallsyms(tables, inMemory);
  // The parser gives a file offset of zero to a section that the loader fills, such as the PLT.
  const firstWithCode = sections.offset.findIndex((fileOffset) => fileOffset !== 0);

  const offsets: SectionOffsets = new Map();
  let end = 0;
  for (const [row, shndx] of sections.index.entries()) {
    const size = sections.size[row];
    const alignment = sections.alignment[row];
    const recordedOffset = row === firstWithCode ? inMemory.textOffset : undefined;
    const offset = knownOffsets.get(shndx) ?? recordedOffset ?? Math.ceil(end / alignment) * alignment;
    if (offset >= 0 && offset + size <= MAX_MODULE_BYTES) offsets.set(shndx, offset);
    end = Math.max(end, offset + size);
  }
  return offsets;
}

/** Reads the sections into one array, each at its offset. */
async function loadSections(
  { sections }: ModuleTables,
  sectionOffsets: SectionOffsets,
  file: ByteSource,
): Promise<Uint8Array> {
  const parts: { fileOffset: number; size: number; offset: number }[] = [];
  for (const [row, shndx] of sections.index.entries()) {
    const offset = sectionOffsets.get(shndx);
    // A section with a file offset of zero has no bytes in the file.
    const fileOffset = sections.offset[row];
    if (offset !== undefined && fileOffset !== 0)
      parts.push({ fileOffset, size: sections.size[row], offset });
  }
  const code = new Uint8Array(parts.reduce((end, { offset, size }) => Math.max(end, offset + size), 0));
  if (!code.length) return code;
  for (const { fileOffset, size, offset } of parts) code.set(await readRange(file, fileOffset, size), offset);
  return code;
}

/** Returns the distance of a symbol from the start of the module, or undefined if that is unknown. */
function symbolOffset(
  { symbols, names }: ModuleTables,
  symbol: number,
  sectionOffsets: SectionOffsets,
  { start, callableSymbols }: ModuleInMemory,
): number | undefined {
  const shndx = symbols.section[symbol];
  const externalAddress = shndx === SHN_UNDEF ? callableSymbols.get(names[symbol]) : undefined;
  if (externalAddress !== undefined) return Number(externalAddress - start);
  const sectionOffset = sectionOffsets.get(shndx);
  return sectionOffset === undefined ? undefined : sectionOffset + symbols.value[symbol];
}

/**
 * Applies the relocations of branches, such as `R_AARCH64_CALL26`. In the ELF specification's terms, each
 * relocation stores S + A - P, counted in instructions: the target symbol, plus `r_addend`, minus the
 * position of the branch itself.
 */
function relocateBranches(
  code: Uint8Array,
  tables: ModuleTables,
  sectionOffsets: SectionOffsets,
  inMemory: ModuleInMemory,
): void {
  const { branches } = tables;
  const view = new DataView(code.buffer);
  for (const [row, offsetInSection] of branches.offset.entries()) {
    const sectionOffset = sectionOffsets.get(branches.section[row]);
    if (sectionOffset === undefined) continue;
    const position = sectionOffset + offsetInSection;
    if (position + INSTRUCTION_BYTES > code.length) continue;

    // The instruction's immediate is a signed field of `width` bits, whose lowest is bit `shift`. It can hold
    // the values from `-reach` to `reach - 1`.
    const shift = branches.shift[row];
    const reach = 2 ** (branches.width[row] - 1);
    const mask = (2 * reach - 1) << shift;

    // A target can be unknown, or so far away that the loader went through a PLT entry. Such a branch is
    // aimed at the end of the module's code, so that the decoder reports missing code there instead of
    // following a wrong path.
    const target = symbolOffset(tables, branches.symbol[row], sectionOffsets, inMemory) ?? Infinity;
    const toTarget = (target + branches.addend[row] - position) / INSTRUCTION_BYTES;
    const toEndOfCode = Math.min(reach - 1, Math.ceil((code.length - position) / INSTRUCTION_BYTES));
    const immediate = toTarget >= -reach && toTarget < reach ? toTarget : toEndOfCode;

    const opcode = view.getUint32(position, true);
    view.setUint32(position, (opcode & ~mask) | ((immediate << shift) & mask), true);
  }
}

function listFunctions(
  { symbols, names }: ModuleTables,
  sectionOffsets: SectionOffsets,
  start: bigint,
): MadeSymbol[] {
  const functions: MadeSymbol[] = [];
  for (const [symbol, name] of names.entries()) {
    const sectionOffset = sectionOffsets.get(symbols.section[symbol]);
    if (!symbols.isFunction[symbol] || sectionOffset === undefined) continue;
    const address = start + BigInt(sectionOffset + symbols.value[symbol]);
    functions.push({ name, address, size: symbols.size[symbol] });
  }
  return functions;
}

/**
 * Returns the module's code and functions at their run-time addresses, or undefined if it has no code. `file`
 * is the `.ko` file.
 */
export async function linkModule(
  tables: ModuleTables,
  inMemory: ModuleInMemory,
  file: ByteSource,
): Promise<Omit<ElfContents, "machine"> | undefined> {
  const sectionOffsets = layOutSections(tables, inMemory);
  const code = await loadSections(tables, sectionOffsets, file);
  if (!code.length) return undefined;
  relocateBranches(code, tables, sectionOffsets, inMemory);
  const symbols = listFunctions(tables, sectionOffsets, inMemory.start);
  return { address: inMemory.start, size: code.length, code, symbols };
}
