#pragma once

#include <string>

#include "core/symbols/elf.h"

namespace sightline {

struct CodeSymbol {
  uint64_t address, end;
  std::string_view name;  ///< empty for a function that only the unwind table knows
  bool is_stub;
};

/// One symbol for each function's address, sorted: from the symbol tables, the PLT and the unwind table.
std::vector<CodeSymbol> find_code_symbols(const Elf& binary, const Elf* debug);

/// Sorts by address and keeps, of the aliases at each, the one that perf shows.
void drop_aliases(std::vector<ElfSymbol>& symbols);

std::string demangle(std::string_view name);

}  // namespace sightline
