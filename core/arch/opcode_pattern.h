// A pattern of fixed bits that recognizes an instruction, or a class of instructions, by its opcode.

#pragma once

#include <cstdint>

namespace sightline {

struct OpcodePattern {
  /// The bits that the encoding fixes. The other bits are operands.
  uint32_t mask;
  /// The values of the fixed bits.
  uint32_t value;

  constexpr bool matches(uint32_t opcode) const { return (opcode & mask) == value; }
};

}  // namespace sightline
