// Divides 32-bit Arm code into its instructions, for the disassembler. A Thumb instruction has two or four
// bytes, and can get its condition from an earlier one. So such code must be read from a known start.

#pragma once

#include "core/arch/instruction.h"
#include "core/base/bytes.h"

namespace sightline {

/// Code of one kind, which begins with an instruction.
struct Aarch32Code {
  ByteView bytes;
  /// Only the alignment of the address matters, so a file offset serves as well.
  uint64_t address = 0;
  /// kArm, kThumb or kData.
  CodeKind kind = CodeKind::kArm;
  /// Whether there can be constants between the instructions, as in a function of a stripped binary. They are
  /// then recognized by the earlier instructions that load them.
  bool may_contain_data = false;
};

/// Returns the instructions and data in order. Their sizes add up to the size of the code.
std::vector<Instruction> split_aarch32(const Aarch32Code& code);

}  // namespace sightline
