// Makes an ELF file out of code or symbols that come in another form, such as kcore, kallsyms, a JIT map or a
// memory dump, so that the rest of Sightline needs to read and store only one format. Such a "made" file has,
// in this order: the file header, one program header, the section headers, the symbols, the build ID note,
// the strings, any further sections and then, from a page boundary on, the code.
//
// The constants and structs in `elf` have the names that <elf.h> gives them.

import { readChunks } from "../io/byte-source.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import { Signature } from "../io/signatures.ts";
import * as elf from "./elf-format.ts";

export interface MadeSymbol {
  /** A name that begins with `$` and has no size labels an address, and is not a function. */
  name: string;
  address: bigint;
  /** The size in bytes. Zero means that the symbol reaches up to the next symbol. */
  size: number;
}

/** What a made ELF file is to hold: one range of code, and its symbols. */
export interface ElfContents {
  /** The value of `e_machine`. */
  machine: number;
  /** The build ID in hexadecimal. */
  buildId?: string;
  /** The address at which the code begins. */
  address: bigint;
  /** The size of the code in bytes. */
  size: number;
  symbols: MadeSymbol[];
  /** The bytes of the code. If they are unknown, the file has only names. */
  code?: FileRef | Uint8Array | AsyncIterable<Uint8Array>;
  /** The contents of further sections, such as those of DWARF, by their names. */
  sections?: Record<string, Uint8Array>;
  /** In a file that has only names, the file offset that the code has in the real binary. */
  offset?: number;
}

/**
 * The mappings of the kernel, of modules and of JIT code have no file offsets. In a file that is made for
 * such code, this symbol marks the address at which the mapping starts.
 */
export const MAPPING_START_SYMBOL = "$start";

/** The name of the string table. Our C++ ELF parser recognizes a made file by this name. */
const STRING_TABLE_NAME = ".sightline";
/** The string table begins with the empty string and its own name. The names of the symbols follow. */
const STRING_TABLE_START = `\0${STRING_TABLE_NAME}\0`;
const NOTE_OWNER = `${elf.ELF_NOTE_GNU}\0`;
const PAGE_BYTES = 4096;

const SectionIndex = { NULL: 0, CODE: 1, SYMBOLS: 2, STRINGS: 3, NOTE: 4 } as const;
const FIXED_SECTION_COUNT = Object.keys(SectionIndex).length;

const PROGRAM_HEADER_OFFSET = elf.Elf64_Ehdr.size;
const SECTION_HEADERS_OFFSET = PROGRAM_HEADER_OFFSET + elf.Elf64_Phdr.size;

/** The file offsets and sizes that depend on the contents. */
interface Layout {
  symbolsOffset: number;
  noteOffset: number;
  noteSize: number;
  stringsOffset: number;
  stringsSize: number;
  /** The further sections. `nameOffset` is where the name lies in the string table. */
  sections: { nameOffset: number; offset: number; bytes: Uint8Array }[];
  codeOffset: number;
}

const encode = (text: string): Uint8Array => new TextEncoder().encode(text);

function writeFileHeader(view: DataView, machine: number, layout: Layout): void {
  elf.Elf64_Ehdr.write(view, 0, {
    ei_mag: new DataView(encode(Signature.ELF).buffer).getUint32(0, true),
    ei_class: elf.ELFCLASS64,
    ei_data: elf.ELFDATA2LSB,
    ei_version: elf.EV_CURRENT,
    e_type: elf.ET_DYN,
    e_machine: machine,
    e_version: elf.EV_CURRENT,
    e_phoff: PROGRAM_HEADER_OFFSET,
    e_shoff: SECTION_HEADERS_OFFSET,
    e_ehsize: elf.Elf64_Ehdr.size,
    e_phentsize: elf.Elf64_Phdr.size,
    e_phnum: 1,
    e_shentsize: elf.Elf64_Shdr.size,
    e_shnum: FIXED_SECTION_COUNT + layout.sections.length,
    e_shstrndx: SectionIndex.STRINGS,
  });
}

function writeProgramHeader(view: DataView, { address, size, code }: ElfContents, layout: Layout): void {
  elf.Elf64_Phdr.write(view, PROGRAM_HEADER_OFFSET, {
    p_type: elf.PT_LOAD,
    p_flags: elf.PF_R | elf.PF_X,
    p_offset: layout.codeOffset,
    p_vaddr: address,
    p_paddr: address,
    p_filesz: code ? size : 0,
    p_memsz: size,
    p_align: 1,
  });
}

function writeSectionHeaders(view: DataView, { address, size, code }: ElfContents, layout: Layout): void {
  function writeSection(index: number, fields: Parameters<typeof elf.Elf64_Shdr.pack>[0]): void {
    const offset = SECTION_HEADERS_OFFSET + index * elf.Elf64_Shdr.size;
    elf.Elf64_Shdr.write(view, offset, { sh_addralign: 1, ...fields });
  }

  writeSection(SectionIndex.NULL, { sh_type: elf.SHT_NULL });
  writeSection(SectionIndex.CODE, {
    sh_type: code ? elf.SHT_PROGBITS : elf.SHT_NOBITS,
    sh_flags: elf.SHF_ALLOC | elf.SHF_EXECINSTR,
    sh_addr: address,
    sh_offset: layout.codeOffset,
    sh_size: size,
  });
  writeSection(SectionIndex.SYMBOLS, {
    sh_type: elf.SHT_SYMTAB,
    sh_offset: layout.symbolsOffset,
    sh_size: layout.noteOffset - layout.symbolsOffset,
    sh_link: SectionIndex.STRINGS,
    // This is the index of the first global symbol.
    sh_info: 1,
    sh_entsize: elf.Elf64_Sym.size,
  });
  writeSection(SectionIndex.STRINGS, {
    sh_name: STRING_TABLE_START.indexOf(STRING_TABLE_NAME),
    sh_type: elf.SHT_STRTAB,
    sh_offset: layout.stringsOffset,
    sh_size: layout.stringsSize,
  });
  writeSection(SectionIndex.NOTE, {
    sh_type: elf.SHT_NOTE,
    sh_offset: layout.noteOffset,
    sh_size: layout.noteSize,
  });
  for (const [n, { nameOffset, offset, bytes }] of layout.sections.entries()) {
    writeSection(FIXED_SECTION_COUNT + n, {
      sh_name: nameOffset,
      sh_type: elf.SHT_PROGBITS,
      sh_offset: offset,
      sh_size: bytes.length,
    });
  }
}

function writeSymbols(view: DataView, symbols: MadeSymbol[], strings: Uint8Array, layout: Layout): void {
  // Entry 0 of a symbol table is reserved, and stays zero.
  let offset = layout.symbolsOffset + elf.Elf64_Sym.size;
  let nameOffset = STRING_TABLE_START.length;
  for (const { name, address, size } of symbols) {
    const type = name.startsWith("$") && size === 0 ? elf.STT_NOTYPE : elf.STT_FUNC;
    elf.Elf64_Sym.write(view, offset, {
      st_name: nameOffset,
      st_info: (elf.STB_GLOBAL << 4) | type,
      st_shndx: SectionIndex.CODE,
      st_value: address,
      st_size: size,
    });
    offset += elf.Elf64_Sym.size;
    nameOffset = strings.indexOf(0, nameOffset) + 1;
  }
}

function buildIdNote(buildId: string): Uint8Array {
  const id = buildId.match(/../g)?.map((byte) => parseInt(byte, 16)) ?? [];
  const header = elf.Elf64_Nhdr.pack({
    n_namesz: NOTE_OWNER.length,
    n_descsz: id.length,
    n_type: elf.NT_GNU_BUILD_ID,
  });
  return Uint8Array.of(...header, ...encode(NOTE_OWNER), ...id);
}

/** Returns all of the file that comes before the code, padded to a whole number of pages. */
export function encodeElfTables(contents: ElfContents): Uint8Array {
  const { machine, buildId = "", symbols, code, sections = {}, offset = 0 } = contents;
  const names = symbols.map(({ name }) => `${name.replaceAll("\0", "")}\0`);
  const sectionNames = Object.keys(sections).map((name) => `${name}\0`);
  const strings = encode(STRING_TABLE_START + names.join("") + sectionNames.join(""));
  const note = buildIdNote(buildId);

  const symbolsOffset =
    SECTION_HEADERS_OFFSET + (FIXED_SECTION_COUNT + sectionNames.length) * elf.Elf64_Shdr.size;
  const noteOffset = symbolsOffset + (1 + symbols.length) * elf.Elf64_Sym.size;
  const stringsOffset = noteOffset + note.length;
  const placedSections: Layout["sections"] = [];
  let nameOffset = strings.length - sectionNames.join("").length;
  let end = stringsOffset + strings.length;
  for (const [n, bytes] of Object.values(sections).entries()) {
    placedSections.push({ nameOffset, offset: end, bytes });
    nameOffset += sectionNames[n].length;
    end += bytes.length;
  }
  const bytes = new Uint8Array(Math.ceil(end / PAGE_BYTES) * PAGE_BYTES);
  const layout: Layout = {
    symbolsOffset,
    sections: placedSections,
    noteOffset,
    noteSize: buildId ? note.length : 0,
    stringsOffset,
    stringsSize: strings.length,
    codeOffset: code ? bytes.length : offset,
  };

  const view = new DataView(bytes.buffer);
  writeFileHeader(view, machine, layout);
  writeProgramHeader(view, contents, layout);
  writeSectionHeaders(view, contents, layout);
  writeSymbols(view, symbols, strings, layout);
  bytes.set(note, noteOffset);
  bytes.set(strings, stringsOffset);
  for (const section of placedSections) bytes.set(section.bytes, section.offset);
  return bytes;
}

/**
 * Writes the ELF file to the platform's temporary storage. `codeOffset` is the file offset of the code in it.
 */
export async function makeElf(
  platform: Platform,
  name: string,
  contents: ElfContents,
): Promise<FileRef & { codeOffset: number }> {
  const tables = encodeElfTables(contents);
  const { code } = contents;
  async function* chunks(): AsyncGenerator<Uint8Array, void> {
    yield tables;
    if (code instanceof Uint8Array) yield code;
    else if (code) yield* "location" in code ? readChunks(platform.open(code)) : code;
  }
  const file = await platform.writeTemporaryFile(name, chunks());
  return { ...file, codeOffset: tables.length };
}
