// A sample does not say how many bytes were accessed. The opcode does.
#pragma once

#include "core/base/bytes.h"

namespace sightline {

struct Access {
  uint32_t size = 0;      ///< zero where the opcode does not say
  bool updates = false;   ///< it both reads and writes, as an atomic does
  bool on_stack = false;  ///< its base register is SP
};

constexpr uint32_t simd_structure_size(uint32_t opcode) {
  if (!bit(opcode, 24)) {
    constexpr std::array<uint32_t, 16> kRegisters{4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    return kRegisters[bits(opcode, 15, 12)] * (bit(opcode, 30) ? 16 : 8);
  }
  const uint32_t elements = (bits(opcode, 13, 13) << 1 | bits(opcode, 21, 21)) + 1;
  const uint32_t scale = bits(opcode, 15, 14);
  return elements << (scale == 3 ? bits(opcode, 11, 10) : scale == 2 ? 2 + bits(opcode, 10, 10) : scale);
}

constexpr Access decode_access(uint32_t opcode) {
  if ((opcode & 0x0a000000) != 0x08000000) return {};  // not in the group of loads and stores
  const uint32_t scale = bits(opcode, 31, 30);
  const bool is_vector = bit(opcode, 26);
  const bool on_stack = bits(opcode, 9, 5) == 31;
  switch (bits(opcode, 29, 28)) {
    case 0:
      if (is_vector) return {simd_structure_size(opcode), false, on_stack};
      if (!bit(opcode, 21) || bit(opcode, 23))
        return {1U << scale, bit(opcode, 21), on_stack};                     // exclusive, ordered, CAS
      return {scale >= 2 ? 2U << scale : 8U << scale, scale < 2, on_stack};  // exclusive pair, CASP
    case 1:
      if (!bit(opcode, 24)) return {is_vector ? 4U << scale : scale == 1 ? 8U : 4U};  // from the literal pool
      if (bit(opcode, 21)) return {16, false, on_stack};                              // a tag's granule
      return {bits(opcode, 11, 10) == 0 ? 1U << scale : 0, false, on_stack};  // LDAPUR; or memcpy and memset
    case 2: {
      const bool is_signed_words = !is_vector && scale == 1 && bit(opcode, 22);
      return {is_vector ? 8U << scale : scale == 0 || is_signed_words ? 8U : 16U, false, on_stack};
    }
    default: {
      const bool is_atomic = !is_vector && (opcode & 0x01200c00) == 0x00200000 && bits(opcode, 15, 12) <= 8;
      return {is_vector && bit(opcode, 23) ? 16U : 1U << scale, is_atomic, on_stack};
    }
  }
}

}  // namespace sightline
