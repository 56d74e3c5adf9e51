#pragma once

#include <array>

#include "core/arch/a64.h"
#include "core/stacks/stack_rules.h"

namespace sightline {

struct Region;

/// Instructions that run one after the other, up to the next one that an atom resolves. Arrays of two are
/// indexed by that atom: not taken, taken.
struct Block {
  /// Why the walker cannot simply step along an edge.
  enum Detour : uint8_t {
    kUnlinked = 1,
    kMovesStack = 2,
    kPushesReturn = 4,
    kAlways = 8,  ///< set on every edge, for queries that must see every block
  };

  std::array<Block*, 2> next{};
  std::array<uint8_t, 2> detours{};
  std::array<Transfer, 2> transfers{};
  uint32_t instructions = 0;
  std::array<uint64_t, 2> hits{};

  uint32_t offset = 0;  ///< in its region
  uint32_t size = 0;
  int32_t jump = 0;  ///< bytes from its end to the target of a direct branch
  Exit exit = Exit::kMissing;
  bool spans_functions = false;
  Target target;
  Region* region = nullptr;

  bool ends_in_atom() const { return exit < Exit::kNone; }
  bool links() const { return exit == Exit::kCall || exit == Exit::kIndirectCall; }
  bool is_indirect() const { return exit >= Exit::kIndirectJump && exit <= Exit::kReturn; }
};

}  // namespace sightline
