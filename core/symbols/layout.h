// Where the linker put a binary's segments and variables. Workers that decode samples use these rows to find
// the variable at a data address without reading the ELF file themselves. A link-time address is an address
// as the ELF file gives it, before the binary is loaded. Each `columns` function names a struct's fields for
// TypeScript, which passes the rows on to the workers.

#pragma once

#include <cstdint>

namespace sightline {

/// A PT_LOAD program header.
struct LoadSegment {
  /// The offset in the file.
  uint64_t offset = 0;
  /// The link-time address.
  uint64_t address = 0;
  /// The size in memory, which includes `.bss`.
  uint64_t size = 0;
  uint8_t executable = 0;

  static void columns(auto&& column) {
    column("offset", &LoadSegment::offset);
    column("address", &LoadSegment::address);
    column("size", &LoadSegment::size);
    column("executable", &LoadSegment::executable);
  }
};

/// The link-time address and the size in bytes of a variable that has a symbol.
struct DataObject {
  uint64_t address = 0;
  uint64_t size = 0;

  static void columns(auto&& column) {
    column("address", &DataObject::address);
    column("size", &DataObject::size);
  }
};

}  // namespace sightline
