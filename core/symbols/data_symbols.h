#pragma once

#include <string>

#include "core/symbols/elf.h"
#include "core/symbols/layout.h"

namespace sightline {

/// The variables of one binary, by address. It keeps nothing of the files that it was read from.
class DataSymbols {
 public:
  /// `debug` is a separate file with more symbols, or null. Can throw NeedBytes.
  DataSymbols(const Elf& binary, const Elf* debug);

  const std::vector<DataObject>& objects() const { return objects_; }
  /// Demangled.
  std::string name(uint32_t object) const;

 private:
  std::vector<DataObject> objects_;
  std::vector<std::string> names_;
};

std::vector<LoadSegment> load_segments(const Elf& elf);

}  // namespace sightline
