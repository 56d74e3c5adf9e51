// Finds out which parts of a binary for 32-bit Arm are Arm code, Thumb code and data, which the disassembler
// must know. The mapping symbols `$a`, `$t` and `$d` mark where each begins. `strip` removes them, and then
// only bit 0 of a function's symbol is left, which is set for Thumb. Both are defined in "ELF for the Arm
// Architecture" (AAELF32).

#pragma once

#include "core/arch/instruction.h"
#include "core/symbols/elf_file.h"

namespace sightline {

/// The start of a range of the file that has one kind of code. The range ends at the next bound's offset.
struct CodeKindBound {
  uint32_t offset = 0;
  CodeKind kind = CodeKind::kUnknown;

  static void columns(auto&& column) {
    column("offset", &CodeKindBound::offset);
    column("kind", &CodeKindBound::kind);
  }
};

struct CodeKinds {
  /// The bounds in ascending order. Of several at one offset, the last holds.
  std::vector<CodeKindBound> bounds;
  /// Without mapping symbols, a range of code can have data in it, and code without a symbol is kUnknown.
  bool has_mapping_symbols = false;
};

/// `debug` is a separate file with more symbols, or null. Files are fetched in parts, and this throws
/// NeedBytes if a part of either file has not been fetched yet.
CodeKinds find_code_kinds(const Elf& binary, const Elf* debug);

}  // namespace sightline
