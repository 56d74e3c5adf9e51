#pragma once

#include <string>

#include "core/symbols/elf.h"
#include "core/symbols/function_bounds.h"

namespace sightline {

/// The functions of one binary. It keeps nothing of the files that it was read from.
class SymbolTable {
 public:
  /// `debug` is a separate file with more symbols, or null. Can throw NeedBytes.
  SymbolTable(const Elf& binary, const Elf* debug);

  const std::vector<FunctionBound>& bounds() const { return bounds_; }
  /// Demangled. Empty for code that has no symbol.
  std::string name(uint32_t function) const;
  /// As the linker knows it.
  std::string symbol(uint32_t function) const { return std::string(raw_name(function)); }
  /// The link-time address.
  uint64_t address(uint32_t function) const { return entries_.at(function).address; }

 private:
  struct Entry {
    uint64_t address;
    uint32_t name, name_size;
  };

  uint32_t add(const Elf& binary, uint64_t address, std::string_view name, bool shapeless);
  std::string_view raw_name(uint32_t function) const;
  void join_cold_parts();

  std::vector<FunctionBound> bounds_;
  std::vector<Entry> entries_;
  std::string names_;
};

/// The address of the symbol of that name, of any type.
std::optional<uint64_t> find_symbol(const Elf& elf, std::string_view name);

}  // namespace sightline
