// Turns one A64 instruction into assembly text, and says where it branches to. The views of annotated code
// and of traced instructions use it.

#pragma once

#include <string>

#include "core/arch/a64.h"

namespace sightline {

struct Disassembly {
  std::string text;
  /// The kind of branch, or kNone for any other instruction.
  BlockExit exit = BlockExit::kNone;
  /// Whether the instruction is a conditional branch. This is false for `csel` and the like.
  bool conditional = false;
  /// The address that a direct branch goes to, or zero for any other instruction.
  uint64_t target = 0;
};

class Disassembler {
 public:
  Disassembler();
  ~Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  /// `address` is where the instruction lies, from which a branch's target is counted. For an opcode that the
  /// Capstone library does not know, the text is `.inst` and the opcode in hexadecimal.
  Disassembly disassemble(uint32_t opcode, uint64_t address) const;

 private:
  /// Capstone's `csh`. It is spelled as the underlying type to keep Capstone's header out of this one.
  size_t handle_ = 0;
};

}  // namespace sightline
