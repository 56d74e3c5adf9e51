// Where the linker put a binary's parts.
#pragma once

#include <cstdint>

namespace sightline {

struct LoadSegment {
  uint64_t offset = 0, address = 0;
  uint64_t size = 0;  ///< in memory
  uint8_t executable = 0;

  static void columns(auto&& column) {
    column("offset", &LoadSegment::offset);
    column("address", &LoadSegment::address);
    column("size", &LoadSegment::size);
    column("executable", &LoadSegment::executable);
  }
};

/// A variable that has a symbol.
struct DataObject {
  uint64_t address = 0, size = 0;

  static void columns(auto&& column) {
    column("address", &DataObject::address);
    column("size", &DataObject::size);
  }
};

}  // namespace sightline
