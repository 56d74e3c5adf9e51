#include "core/arch/disassembler.h"

#include <capstone/capstone.h>

#include <array>
#include <cstdio>
#include <stdexcept>

namespace sightline {

Disassembler::Disassembler() {
  if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle_) != CS_ERR_OK)
    throw std::runtime_error("Capstone lacks AArch64");
}

Disassembler::~Disassembler() { cs_close(&handle_); }

Disassembly Disassembler::disassemble(uint32_t opcode, uint64_t address) const {
  const Branch branch = classify_a64(opcode, false);
  Disassembly result{.exit = branch.exit == Exit::kBarrier ? Exit::kNone : branch.exit};
  if (branch.exit == Exit::kJump || branch.exit == Exit::kCall) {
    result.target = address + static_cast<uint64_t>(int64_t{branch.displacement});
    result.conditional = is_conditional_branch(opcode);
  }
  cs_insn* instruction = nullptr;
  if (cs_disasm(handle_, reinterpret_cast<const uint8_t*>(&opcode), sizeof opcode, address, 1,
                &instruction) == 1) {
    result.text = instruction->mnemonic;
    if (instruction->op_str[0] != '\0') result.text.append(" ").append(instruction->op_str);
    cs_free(instruction, 1);
  } else {
    std::array<char, 24> text{};
    std::snprintf(text.data(), text.size(), ".inst 0x%08x", opcode);
    result.text = text.data();
  }
  return result;
}

}  // namespace sightline
