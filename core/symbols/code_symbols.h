// Lists the functions of a binary from three sources: its symbol tables, its procedure linkage table (PLT)
// and its unwind table. SymbolTable turns the list into ranges of file offsets, by which samples and trace
// are counted.

#pragma once

#include "core/symbols/elf_file.h"

namespace sightline {

/// A function, with the half-open range of its link-time addresses.
struct CodeSymbol {
  uint64_t address;
  uint64_t end;
  /// The mangled name, which points into the file. It is empty for a function that only the unwind table
  /// knows.
  std::string_view name;
  /// Whether this is a PLT stub that calls the function `name`.
  bool is_stub;
};

/// Returns the symbols that lie in executable sections: those in `.symtab`, and then those in `.dynsym`. For
/// each kind of table, the symbols of the debug file come before those of the binary.
std::vector<ElfSymbol> read_symbols_in_code(const Elf& binary, const Elf* debug);

/// Returns the functions in the order of their addresses, with one name for each. `debug` is a separate file
/// with more symbols, or null. Files are fetched in parts, and this throws NeedBytes if a part of either file
/// has not been fetched yet.
std::vector<CodeSymbol> find_code_symbols(const Elf& binary, const Elf* debug);

}  // namespace sightline
