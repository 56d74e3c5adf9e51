// Reads what is needed to link a kernel module (a .ko file) as the kernel's loader does. The file's sections
// have no addresses and its branches no targets, so trace cannot be decoded against it as it is. The
// TypeScript side lays out the code and fills in the branches from these tables. Offsets and sizes are in
// bytes, and are doubles so that they arrive as ordinary JavaScript numbers. Each `columns` function names a
// table's fields for TypeScript.

#pragma once

#include <string>

#include "core/symbols/elf_file.h"

namespace sightline {

struct KernelModule {
  /// A section of code that stays in memory after the module's initialization.
  struct Section {
    /// The index of the section in the ELF file.
    uint32_t index = 0;
    /// The offset in the file, or zero for a section that the loader fills, such as its PLT.
    double offset = 0;
    double size = 0;
    double alignment = 0;

    static void columns(auto&& column) {
      column("index", &Section::index);
      column("offset", &Section::offset);
      column("size", &Section::size);
      column("alignment", &Section::alignment);
    }
  };

  struct Symbol {
    /// The ELF index of the symbol's section, or zero if the kernel or another module defines the symbol.
    uint32_t section = 0;
    /// The offset of the symbol in its section.
    double value = 0;
    double size = 0;
    uint8_t is_function = 0;

    static void columns(auto&& column) {
      column("section", &Symbol::section);
      column("value", &Symbol::value);
      column("size", &Symbol::size);
      column("isFunction", &Symbol::is_function);
    }
  };

  /// An A64 branch at `offset` in the section with the ELF index `section`, whose target is the address of
  /// `symbols[symbol]` plus `addend`. The loader writes the distance, counted in instructions, into the
  /// `width` bits of the opcode that start at bit `shift`.
  struct Branch {
    uint32_t section = 0;
    uint32_t symbol = 0;
    double offset = 0;
    double addend = 0;
    uint8_t shift = 0;
    uint8_t width = 0;

    static void columns(auto&& column) {
      column("section", &Branch::section);
      column("symbol", &Branch::symbol);
      column("offset", &Branch::offset);
      column("addend", &Branch::addend);
      column("shift", &Branch::shift);
      column("width", &Branch::width);
    }
  };

  /// Files are fetched in parts, and this throws NeedBytes if a part of the file has not been fetched yet.
  explicit KernelModule(const Elf& elf);

  std::vector<Section> sections;
  std::vector<Symbol> symbols;
  /// The name of each of `symbols`.
  std::vector<std::string> names;
  std::vector<Branch> branches;

 private:
  void add_section(const ElfSection& section, uint32_t index);
  void add_symbols(const Elf& elf, const ElfSection& table);
  void add_branches(const Elf& elf, const ElfSection& table);
};

}  // namespace sightline
