// Disassembles A64 instructions for the views of annotated code and of traced instructions. The text comes
// from the Capstone library. The kind and target of a branch come from our own `classify_a64`, so that they
// agree with the trace decoder. A `BlockExit` is the kind of branch. kJump and kCall are the direct branches,
// and kNone means that the instruction is not a branch.

#include "core/arch/disassembler.h"

#include <capstone/capstone.h>

#include <stdexcept>

#include "core/base/packet_list.h"

namespace sightline {
namespace {

std::string assembly_text(csh capstone, uint32_t opcode, uint64_t address) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&opcode);
  cs_insn* instruction = nullptr;
  if (cs_disasm(capstone, bytes, sizeof opcode, address, /*count=*/1, &instruction) != 1) {
    return ".inst " + hex(opcode, /*min_digits=*/8);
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
  // A kBarrier, such as an ISB, is traced like a branch but is not one.
  Disassembly result{.text = assembly_text(handle_, opcode, address),
                     .exit = branch.exit == BlockExit::kBarrier ? BlockExit::kNone : branch.exit};
  if (branch.exit == BlockExit::kJump || branch.exit == BlockExit::kCall) {
    result.target = address + static_cast<uint64_t>(int64_t{branch.displacement});
    result.conditional = is_conditional_branch(opcode);
  }
  return result;
}

}  // namespace sightline
