// The constants and 64-bit structs of the ELF format that the TypeScript side needs, mostly to write ELF
// files. They have the names that the System V ABI and <elf.h> give them. Reading ELF files is the job of our
// C++ code.

import { StructLayout } from "../io/struct-layout.ts";

// The values of the file header that mean: 64 bits, little-endian, version 1, and a shared object.
export const ELFCLASS64 = 2;
export const ELFDATA2LSB = 1;
export const EV_CURRENT = 1;
export const ET_DYN = 3;

/** The values of `e_machine`, which <elf.h> prefixes with `EM_`. */
export const Machine = {
  NONE: 0,
  I386: 3,
  MIPS: 8,
  PPC64: 21,
  S390: 22,
  ARM: 40,
  X86_64: 62,
  AARCH64: 183,
  RISCV: 243,
  LOONGARCH: 258,
} as const;

export function isArmMachine(machine: number): boolean {
  return machine === Machine.ARM || machine === Machine.AARCH64;
}

// The type and the flags of a segment.
export const PT_LOAD = 1;
export const PF_X = 1 << 0;
export const PF_R = 1 << 2;

// The types and the flags of a section.
export const SHT_NULL = 0;
export const SHT_PROGBITS = 1;
export const SHT_SYMTAB = 2;
export const SHT_STRTAB = 3;
export const SHT_NOTE = 7;
export const SHT_NOBITS = 8;
export const SHF_ALLOC = 1 << 1;
export const SHF_EXECINSTR = 1 << 2;

/** The section index of a symbol that another file defines. */
export const SHN_UNDEF = 0;

// The binding and the types of a symbol, which are the high and the low four bits of `st_info`.
export const STB_GLOBAL = 1;
export const STT_NOTYPE = 0;
export const STT_FUNC = 2;

// The owner and the type of the note that holds a build ID.
export const ELF_NOTE_GNU = "GNU";
export const NT_GNU_BUILD_ID = 3;

/** The size of `Elf32_Ehdr`. No ELF file is smaller. */
export const ELF32_EHDR_BYTES = 52;

/**
 * The file header. The fields that begin with `ei_` are the parts of `e_ident`, and `ei_pad` includes the ABI
 * version.
 */
export const Elf64_Ehdr = new StructLayout({
  ei_mag: 4,
  ei_class: 1,
  ei_data: 1,
  ei_version: 1,
  ei_osabi: 1,
  ei_pad: 8,
  e_type: 2,
  e_machine: 2,
  e_version: 4,
  e_entry: 8,
  e_phoff: 8,
  e_shoff: 8,
  e_flags: 4,
  e_ehsize: 2,
  e_phentsize: 2,
  e_phnum: 2,
  e_shentsize: 2,
  e_shnum: 2,
  e_shstrndx: 2,
});

/** A program header, which describes a segment. */
export const Elf64_Phdr = new StructLayout({
  p_type: 4,
  p_flags: 4,
  p_offset: 8,
  p_vaddr: 8,
  p_paddr: 8,
  p_filesz: 8,
  p_memsz: 8,
  p_align: 8,
});

/** A section header. */
export const Elf64_Shdr = new StructLayout({
  sh_name: 4,
  sh_type: 4,
  sh_flags: 8,
  sh_addr: 8,
  sh_offset: 8,
  sh_size: 8,
  sh_link: 4,
  sh_info: 4,
  sh_addralign: 8,
  sh_entsize: 8,
});

/** An entry of a symbol table. */
export const Elf64_Sym = new StructLayout({
  st_name: 4,
  st_info: 1,
  st_other: 1,
  st_shndx: 2,
  st_value: 8,
  st_size: 8,
});

/** The header of a note. The owner's name and the note's data follow it. */
export const Elf64_Nhdr = new StructLayout({ n_namesz: 4, n_descsz: 4, n_type: 4 });
