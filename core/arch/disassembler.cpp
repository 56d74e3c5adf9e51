// Disassembles A64 instructions. The text comes from the Capstone library, and the facts about branches from
// our own classifier in a64.h, so that they agree with the trace decoder.

#include "core/arch/disassembler.h"

#include <capstone/capstone.h>

#include <array>
#include <cstdio>
#include <stdexcept>

namespace sightline {
namespace {

std::string assembly_text(csh capstone, uint32_t opcode, uint64_t address) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&opcode);
  cs_insn* instruction = nullptr;
  if (cs_disasm(capstone, bytes, sizeof opcode, address, /*count=*/1, &instruction) != 1) {
    std::array<char, 24> directive{};
    std::snprintf(directive.data(), directive.size(), ".inst 0x%08x", opcode);
    return directive.data();
  }
  std::string text = instruction->mnemonic;
  if (instruction->op_str[0] != '\0') text.append(" ").append(instruction->op_str);
  cs_free(instruction, /*count=*/1);
  return text;
}

}  // namespace

Disassembler::Disassembler() {
  if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle_) != CS_ERR_OK) {
    throw std::runtime_error("Capstone lacks AArch64");
  }
}

Disassembler::~Disassembler() { cs_close(&handle_); }

Disassembly Disassembler::disassemble(uint32_t opcode, uint64_t address) const {
  const Branch branch = classify_a64(opcode, /*waits_are_branches=*/false);
  // A kBarrier, such as an ISB, ends a block of trace but is not a branch.
  Disassembly result{.text = assembly_text(handle_, opcode, address),
                     .exit = branch.exit == BlockExit::kBarrier ? BlockExit::kNone : branch.exit};
  if (branch.exit == BlockExit::kJump || branch.exit == BlockExit::kCall) {
    result.target = address + static_cast<uint64_t>(int64_t{branch.displacement});
    result.conditional = is_conditional_branch(opcode);
  }
  return result;
}

}  // namespace sightline
