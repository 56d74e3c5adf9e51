#pragma once

#include <string>

#include "core/arch/a64.h"

namespace sightline {

struct Disassembly {
  std::string text;
  Exit exit = Exit::kNone;
  bool conditional = false;
  uint64_t target = 0;  ///< of a direct branch
};

/// AArch64.
class Disassembler {
 public:
  Disassembler();
  ~Disassembler();
  Disassembler(const Disassembler&) = delete;
  Disassembler& operator=(const Disassembler&) = delete;

  /// An opcode that Capstone does not know is `.inst` and its number.
  Disassembly disassemble(uint32_t opcode, uint64_t address) const;

 private:
  size_t handle_ = 0;
};

}  // namespace sightline
