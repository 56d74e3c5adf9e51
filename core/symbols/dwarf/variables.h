#pragma once

#include <map>

#include "core/symbols/dwarf/die.h"

namespace sightline::dwarf {

/// The smallest part of a variable that holds some byte.
struct Field {
  std::string path;  ///< after the variable's own name: ".slots[3].hits"
  uint64_t offset = 0, size = 0;
};

/// The types of the variables that have fixed addresses. Units are searched only as far as a question needs.
class Variables {
 public:
  explicit Variables(std::vector<Die> units) : unread_(std::move(units)) {}

  /// `address` is the variable's, and `offset` the byte's within it.
  std::optional<Field> field_at(uint64_t address, uint64_t offset);

 private:
  void read(const Die& parent, unsigned depth);

  std::vector<Die> unread_;
  std::map<uint64_t, Die> by_address_;
};

}  // namespace sightline::dwarf
