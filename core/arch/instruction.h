// One instruction as it lies in a binary, in any of the instruction sets that Sightline disassembles. A
// binary for 32-bit Arm (AArch32) mixes two instruction sets, Arm and Thumb, and has constants between its
// instructions. The opcode alone does not tell which of these it is, so an `Instruction` says that too.

#pragma once

#include <cstdint>

namespace sightline {

/// What some bytes of a binary's code are.
enum class CodeKind : uint8_t {
  kA64,
  /// The instruction set A32, whose instructions have four bytes.
  kArm,
  /// The instruction set T32, whose instructions have two or four bytes.
  kThumb,
  /// Constants between instructions, such as a literal pool or the table of a `switch`.
  kData,
  /// Nothing in the binary says what the bytes are.
  kUnknown
};

/// The `it_condition` of an instruction that no IT instruction governs. The conditions are 0 to 15.
constexpr uint8_t kOutsideItBlock = 16;

/// One instruction, or up to four bytes of data.
struct Instruction {
  /// The bytes as a little-endian number. So the first halfword of a Thumb instruction is in the low bits.
  uint32_t opcode = 0;
  /// The size in bytes.
  uint8_t size = 4;
  CodeKind kind = CodeKind::kA64;
  /// Thumb's IT (If-Then) instruction gives a condition to each of the next one to four instructions.
  uint8_t it_condition = kOutsideItBlock;

  static void columns(auto&& column) {
    column("opcode", &Instruction::opcode);
    column("size", &Instruction::size);
    column("kind", &Instruction::kind);
    column("itCondition", &Instruction::it_condition);
  }
};

/// Returns the size in bytes of a Thumb instruction. See "T32 instruction set encoding" in the Arm
/// Architecture Reference Manual (DDI 0487).
constexpr uint8_t thumb_instruction_size(uint16_t first_halfword) {
  constexpr uint16_t kFirstOfWideInstructions = 0xe800;
  return first_halfword >= kFirstOfWideInstructions ? 4 : 2;
}

}  // namespace sightline
