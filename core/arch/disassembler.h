// Turns one A64, Arm or Thumb instruction into assembly text, and says where it branches to. The views of
// annotated code and of traced instructions use it.

#pragma once

#include <string>

#include "core/arch/a64.h"
#include "core/arch/instruction.h"

namespace sightline {

struct BranchDescription {
  /// The kind of branch, or kNone for any other instruction.
  BlockExit exit = BlockExit::kNone;
  /// Whether the instruction is a conditional branch. This is false for `csel`, `moveq` and the like. In
  /// 32-bit code, calls and returns can be conditional too.
  bool conditional = false;
  /// The address that a direct branch goes to, or zero for any other instruction.
  uint64_t target = 0;
};

/// `address` is where the instruction lies, from which a branch's target is counted.
BranchDescription describe_branch(const Instruction& instruction, uint64_t address);

class Disassembler {
 public:
  Disassembler();
  ~Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  /// For an opcode that the Capstone library does not know, the text is `.inst` and the opcode in
  /// hexadecimal. For data, it is a directive such as `.word`.
  std::string disassemble(const Instruction& instruction, uint64_t address) const;

 private:
  /// These are Capstone's `csh`, spelled as the underlying type to keep Capstone's header out of this one.
  size_t a64_handle_ = 0;
  size_t aarch32_handle_ = 0;
};

}  // namespace sightline
