#pragma once

#include <string>

#include "core/symbols/elf.h"

namespace sightline {

/// What is needed to lay a module's code out as the kernel's loader does, and to aim its branches.
struct KernelModule {
  /// Code that stays after the module's initialization.
  struct Section {
    uint32_t index = 0;
    double offset = 0;  ///< zero for one that the loader fills, such as its stubs
    double size = 0, alignment = 0;

    static void columns(auto&& column) {
      column("index", &Section::index);
      column("offset", &Section::offset);
      column("size", &Section::size);
      column("alignment", &Section::alignment);
    }
  };

  struct Symbol {
    uint32_t section = 0;  ///< zero for one of the kernel's or of another module's
    double value = 0, size = 0;
    uint8_t is_function = 0;

    static void columns(auto&& column) {
      column("section", &Symbol::section);
      column("value", &Symbol::value);
      column("size", &Symbol::size);
      column("isFunction", &Symbol::is_function);
    }
  };

  /// An AArch64 branch whose distance the loader fills in: `width` bits from bit `shift` on.
  struct Branch {
    uint32_t section = 0, symbol = 0;
    double offset = 0, addend = 0;
    uint8_t shift = 0, width = 0;

    static void columns(auto&& column) {
      column("section", &Branch::section);
      column("symbol", &Branch::symbol);
      column("offset", &Branch::offset);
      column("addend", &Branch::addend);
      column("shift", &Branch::shift);
      column("width", &Branch::width);
    }
  };

  explicit KernelModule(const Elf& elf);

  std::vector<Section> sections;
  std::vector<Symbol> symbols;
  std::vector<std::string> names;  ///< of the symbols
  std::vector<Branch> branches;
};

}  // namespace sightline
