// A minimal reader of 64-bit little-endian ELF files: the code, symbols and build ID that the simulator needs
// to describe a binary in a capture. It shares nothing with the product's ELF reader, so that it can check
// it. Constants and fields have the names of <elf.h>.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { memoized, upTo } from "./lists.ts";
import { SYMFS } from "./paths.ts";

const PT_LOAD = 1;
const PF_X = 1;
const SHT_SYMTAB = 2;
const SHT_NOTE = 7;
const NT_GNU_BUILD_ID = 3;
const STT_FUNC = 2;
const SYMBOL_TYPE_MASK = 0xf;

// These tables give the byte offsets of the fields of Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr, Elf64_Sym and
// Elf64_Nhdr.
const Ehdr = { e_entry: 24, e_phoff: 32, e_shoff: 40, e_phnum: 56, e_shnum: 60 };
const Phdr = { p_type: 0, p_flags: 4, p_offset: 8, p_vaddr: 16, p_filesz: 32, BYTES: 56 };
const Shdr = { sh_type: 4, sh_offset: 24, sh_size: 32, sh_link: 40, BYTES: 64 };
const Sym = { st_name: 0, st_info: 4, st_value: 8, st_size: 16, BYTES: 24 };
const Nhdr = { n_descsz: 4, n_type: 8, BYTES: 12 };
const GNU_NOTE_NAME = "GNU\0";

export interface ElfSymbol {
  name: string;
  address: bigint;
  size: number;
  isFunction: boolean;
}

interface Section {
  type: number;
  /** The index of a related section. A symbol table links to the table of its names. */
  link: number;
  bytes: Buffer;
}

/** A parsed ELF file. Its addresses are link-time addresses, without any load bias. */
export class Elf {
  readonly entry: bigint;
  readonly buildId: Buffer;
  readonly symbols: ElfSymbol[];

  constructor(private readonly data: Buffer) {
    const sections = this.readSections();
    this.entry = data.readBigUInt64LE(Ehdr.e_entry);
    this.buildId = readBuildId(sections);
    this.symbols = readSymbols(sections);
  }

  symbol(name: string): ElfSymbol {
    const found = this.symbols.find((symbol) => symbol.name === name);
    if (!found) throw new Error(`no symbol ${name}`);
    return found;
  }

  /** The first executable segment, with its offset in the file. */
  get code(): { address: bigint; offset: number; bytes: Buffer } {
    const { data } = this;
    for (const index of upTo(data.readUInt16LE(Ehdr.e_phnum))) {
      const header = this.readU64(Ehdr.e_phoff) + Phdr.BYTES * index;
      const isLoaded = data.readUInt32LE(header + Phdr.p_type) === PT_LOAD;
      const isExecutable = (data.readUInt32LE(header + Phdr.p_flags) & PF_X) !== 0;
      if (!isLoaded || !isExecutable) continue;
      const offset = this.readU64(header + Phdr.p_offset);
      const bytes = data.subarray(offset, offset + this.readU64(header + Phdr.p_filesz));
      return { address: data.readBigUInt64LE(header + Phdr.p_vaddr), offset, bytes };
    }
    throw new Error("no executable segment");
  }

  private readU64(fileOffset: number): number {
    return Number(this.data.readBigUInt64LE(fileOffset));
  }

  private readSections(): Section[] {
    return upTo(this.data.readUInt16LE(Ehdr.e_shnum)).map((index) => {
      const header = this.readU64(Ehdr.e_shoff) + Shdr.BYTES * index;
      const offset = this.readU64(header + Shdr.sh_offset);
      return {
        type: this.data.readUInt32LE(header + Shdr.sh_type),
        link: this.data.readUInt32LE(header + Shdr.sh_link),
        bytes: this.data.subarray(offset, offset + this.readU64(header + Shdr.sh_size)),
      };
    });
  }
}

function readBuildId(sections: Section[]): Buffer {
  const note = sections.find(
    ({ type, bytes }) => type === SHT_NOTE && bytes.readUInt32LE(Nhdr.n_type) === NT_GNU_BUILD_ID,
  );
  if (!note) throw new Error("no build ID");
  const start = Nhdr.BYTES + GNU_NOTE_NAME.length;
  return note.bytes.subarray(start, start + note.bytes.readUInt32LE(Nhdr.n_descsz));
}

function readSymbols(sections: Section[]): ElfSymbol[] {
  const table = sections.find(({ type }) => type === SHT_SYMTAB);
  if (!table) return [];
  const names = sections[table.link].bytes;
  return upTo(table.bytes.length / Sym.BYTES).map((index) => {
    const entry = table.bytes.subarray(index * Sym.BYTES);
    const nameOffset = entry.readUInt32LE(Sym.st_name);
    return {
      name: names.toString("utf8", nameOffset, names.indexOf(0, nameOffset)),
      address: entry.readBigUInt64LE(Sym.st_value),
      size: entry.readUInt32LE(Sym.st_size),
      isFunction: (entry[Sym.st_info] & SYMBOL_TYPE_MASK) === STT_FUNC,
    };
  });
}

/** Loads one of the stored binaries by the path that it has in a capture, such as /usr/bin/orders. */
export const loadElf = memoized((path: string): Elf => new Elf(readFileSync(join(SYMFS, path))));
