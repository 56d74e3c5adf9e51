// Tells from an A64 opcode whether the instruction is a branch, of which kind, and where it goes. Instruction
// trace reports only the outcome of each branch, so the CoreSight decoder uses `classify_a64` to cut code
// into blocks. A block is a run of instructions of which only the last can have a traced outcome. The
// disassembler uses the same classification.

#pragma once

#include "core/arch/opcode_pattern.h"
#include "core/base/bytes.h"

namespace sightline {

/// How a block ends. For each exit from kBarrier to kReturn, the trace has an atom, the bit that says "taken"
/// or "not taken". kJump and kCall are direct branches, whose opcodes hold their targets.
enum class BlockExit : uint8_t {
  /// An ISB or TSTART, or on some trace units a WFI or WFE, which is traced like a branch although control
  /// goes on to the next instruction.
  kBarrier,
  kJump,
  kCall,
  kIndirectJump,
  kIndirectCall,
  kReturn,
  /// The instruction is not a branch. A block ends in this way where the code or its mapping ends, or at an
  /// exception.
  kNone,
  /// The block stands for code whose bytes are not available.
  kMissing
};

struct Branch {
  BlockExit exit = BlockExit::kNone;
  /// The distance in bytes from a direct branch to its target. It is zero for any other instruction.
  int32_t displacement = 0;
};

/// The encodings, as {mask, value}, from "A64 Instruction Set Encoding" in the Arm Architecture Reference
/// Manual (DDI 0487). A pattern that covers a whole encoding class has the name of the class. The other
/// patterns are named for their instructions, and the comment above them quotes the name of their class.
namespace a64 {

/// The group "Branches, Exception Generating and System instructions" contains all the patterns below.
constexpr OpcodePattern kBranchesAndSystem{0x1c000000, 0x14000000};

constexpr OpcodePattern kUnconditionalBranchImmediate{0x7c000000, 0x14000000};  // B, BL
constexpr OpcodePattern kConditionalBranchImmediate{0xff000000, 0x54000000};    // B.cond, BC.cond
constexpr OpcodePattern kCompareAndBranchImmediate{0x7e000000, 0x34000000};     // CBZ, CBNZ
constexpr OpcodePattern kTestAndBranchImmediate{0x7e000000, 0x36000000};        // TBZ, TBNZ

// "Conditional branch (immediate)" with the condition AL or NV, both of which mean "always".
constexpr OpcodePattern kBranchAlways{0xff00000e, 0x5400000e};

// The classes of FEAT_CMPBR (Armv9.6), whose branches compare a register with another register or with an
// immediate.
constexpr OpcodePattern kCompareRegisterAndBranch{0x7e000000, 0x74000000};  // CB<cc>, CBB<cc>, CBH<cc>

// "Unconditional branch (register)". The instructions with an A or B key authenticate their target.
constexpr OpcodePattern kBrOrBlr{0xffdffc1f, 0xd61f0000};        // BR, BLR
constexpr OpcodePattern kBraaOrBlraa{0xffdff800, 0xd71f0800};    // BRAA, BRAB, BLRAA, BLRAB
constexpr OpcodePattern kBraazOrBlraaz{0xffdff81f, 0xd61f081f};  // BRAAZ, BRABZ, BLRAAZ, BLRABZ
constexpr OpcodePattern kRet{0xfffffc1f, 0xd65f0000};            // RET
constexpr OpcodePattern kRetaa{0xfffffbe0, 0xd65f0be0};          // RETAA, RETAB, RETAASPPCR, RETABSPPCR
constexpr OpcodePattern kEret{0xffffffff, 0xd69f03e0};           // ERET
constexpr OpcodePattern kEretaa{0xfffffbff, 0xd69f0bff};         // ERETAA, ERETAB

// "Miscellaneous branch (immediate)".
constexpr OpcodePattern kRetaasppc{0xffc0001f, 0x5500001f};  // RETAASPPC, RETABSPPC

// "Barriers".
constexpr OpcodePattern kIsb{0xfffff0ff, 0xd50330df};

// "System with result".
constexpr OpcodePattern kTstart{0xffffffe0, 0xd5233060};

// "Hints".
constexpr OpcodePattern kWfeOrWfi{0xffffffdf, 0xd503205f};

// "System instructions with register argument".
constexpr OpcodePattern kWfetOrWfit{0xffffffc0, 0xd5031000};

constexpr bool is_indirect_jump_or_call(uint32_t opcode) {
  return kBrOrBlr.matches(opcode) || kBraaOrBlraa.matches(opcode) || kBraazOrBlraaz.matches(opcode);
}

constexpr bool is_return(uint32_t opcode) {
  return kRet.matches(opcode) || kRetaa.matches(opcode) || kRetaasppc.matches(opcode) ||
         kEret.matches(opcode) || kEretaa.matches(opcode);
}

constexpr bool is_wait(uint32_t opcode) { return kWfeOrWfi.matches(opcode) || kWfetOrWfit.matches(opcode); }

/// `distance` is the branch's immediate field, which counts instructions of four bytes.
constexpr Branch direct_branch(BlockExit exit, int64_t distance) {
  return {exit, static_cast<int32_t>(distance * 4)};
}

}  // namespace a64

constexpr bool is_register_compare_branch(uint32_t opcode) {
  return a64::kCompareRegisterAndBranch.matches(opcode);
}

/// Returns the exit kNone for an instruction that does not end a block. `waits_are_branches` says whether the
/// trace unit, the hardware that writes a CPU's trace, writes an atom for WFI and WFE.
constexpr Branch classify_a64(uint32_t opcode, bool waits_are_branches) {
  if (!a64::kBranchesAndSystem.matches(opcode)) return {};

  if (a64::kUnconditionalBranchImmediate.matches(opcode)) {
    // A branch with link, BL, saves a return address and so is a call.
    const bool links = bit(opcode, 31);
    return a64::direct_branch(links ? BlockExit::kCall : BlockExit::kJump,
                              signed_bits(opcode, 25, 0));  // imm26
  }
  if (a64::kConditionalBranchImmediate.matches(opcode) || a64::kCompareAndBranchImmediate.matches(opcode)) {
    return a64::direct_branch(BlockExit::kJump, signed_bits(opcode, 23, 5));  // imm19
  }
  if (a64::kTestAndBranchImmediate.matches(opcode)) {
    return a64::direct_branch(BlockExit::kJump, signed_bits(opcode, 18, 5));  // imm14
  }
  if (is_register_compare_branch(opcode)) {
    return a64::direct_branch(BlockExit::kJump, signed_bits(opcode, 13, 5));  // imm9
  }

  if (a64::is_indirect_jump_or_call(opcode)) {
    const bool links = bit(opcode, 21);
    return {links ? BlockExit::kIndirectCall : BlockExit::kIndirectJump};
  }
  if (a64::is_return(opcode)) return {BlockExit::kReturn};

  if (a64::kIsb.matches(opcode) || a64::kTstart.matches(opcode)) return {BlockExit::kBarrier};
  if (waits_are_branches && a64::is_wait(opcode)) return {BlockExit::kBarrier};
  return {};
}

/// Whether the instruction is a branch that can also fall through.
constexpr bool is_conditional_branch(uint32_t opcode) {
  return classify_a64(opcode, /*waits_are_branches=*/false).exit == BlockExit::kJump &&
         !a64::kUnconditionalBranchImmediate.matches(opcode) && !a64::kBranchAlways.matches(opcode);
}

}  // namespace sightline
