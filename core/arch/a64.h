#pragma once

#include "core/base/bytes.h"

namespace sightline {

/// How a block ends. The first six are resolved by an atom.
enum class Exit : uint8_t {
  kBarrier,  ///< ISB, TSTART, WFI or WFE: control goes on to the next instruction
  kJump,
  kCall,
  kIndirectJump,
  kIndirectCall,
  kReturn,
  kNone,    ///< the code or its mapping ends, or an exception came
  kMissing  ///< stands for code that we lack
};

struct Branch {
  Exit exit = Exit::kNone;
  int32_t displacement = 0;  ///< bytes from a direct branch to its target
};

/// CB<cc> and its like, of Armv9.6.
constexpr bool is_register_compare_branch(uint32_t opcode) { return (opcode & 0x7e000000) == 0x74000000; }

constexpr Branch classify_a64(uint32_t opcode, bool waits_are_branches) {
  const auto is = [&](uint32_t mask, uint32_t value) { return (opcode & mask) == value; };
  const auto direct = [&](Exit exit, unsigned high, unsigned low) {
    return Branch{exit, static_cast<int32_t>(signed_bits(opcode, high, low) * 4)};
  };
  if (!is(0x1c000000, 0x14000000)) return {};  // not in the group of branch and system instructions

  if (is(0x7c000000, 0x14000000)) return direct(bit(opcode, 31) ? Exit::kCall : Exit::kJump, 25, 0);  // B, BL
  if (is(0xff000000, 0x54000000) || is(0x7e000000, 0x34000000))
    return direct(Exit::kJump, 23, 5);                                // B.cond, BC.cond, CBZ
  if (is(0x7e000000, 0x36000000)) return direct(Exit::kJump, 18, 5);  // TBZ
  if (is_register_compare_branch(opcode)) return direct(Exit::kJump, 13, 5);

  if (is(0xffdffc1f, 0xd61f0000) || is(0xffdff800, 0xd71f0800) ||
      is(0xffdff81f, 0xd61f081f)) {  // BR, BRAA, BRAAZ
    return {bit(opcode, 21) ? Exit::kIndirectCall : Exit::kIndirectJump};
  }
  if (is(0xfffffc1f, 0xd65f0000) || is(0xfffffbe0, 0xd65f0be0) ||
      is(0xffc0001f, 0x5500001f) ||                          // RET, RETAA, RETAASPPC
      opcode == 0xd69f03e0 || is(0xfffffbff, 0xd69f0bff)) {  // ERET, ERETAA
    return {Exit::kReturn};
  }

  if (is(0xfffff0ff, 0xd50330df) || is(0xffffffe0, 0xd5233060)) return {Exit::kBarrier};  // ISB, TSTART
  if (waits_are_branches && (is(0xffffffdf, 0xd503205f) || is(0xffffffc0, 0xd5031000)))
    return {Exit::kBarrier};
  return {};
}

/// B.AL and B.NV always branch.
constexpr bool is_conditional_branch(uint32_t opcode) {
  return classify_a64(opcode, false).exit == Exit::kJump && (opcode & 0x7c000000) != 0x14000000 &&
         (opcode & 0xff00000e) != 0x5400000e;
}

}  // namespace sightline
