// Disassembles instructions for the views of annotated code and of traced instructions. The text comes from
// the Capstone library. The kind and target of a branch come from the code that the trace decoders use, so
// that they agree with the trace: our own `classify_a64`, and the OpenCSD library for Arm and Thumb. A
// `BlockExit` is the kind of branch. kJump and kCall are the direct branches, and kNone means that the
// instruction is not a branch.

#include "core/arch/disassembler.h"

#include <capstone/capstone.h>
#include <opencsd/ocsd_if_types.h>
// This needs the types above.
#include <i_dec/trc_i_decode.h>

#include <bit>
#include <optional>
#include <stdexcept>

#include "core/base/packet_list.h"

namespace sightline {
namespace {

BranchDescription describe_a64_branch(uint32_t opcode, uint64_t address) {
  const Branch branch = classify_a64(opcode, /*waits_are_branches=*/false);
  // A kBarrier, such as an ISB, is traced like a branch but is not one.
  if (branch.exit == BlockExit::kBarrier) return {};
  if (branch.exit != BlockExit::kJump && branch.exit != BlockExit::kCall) return {.exit = branch.exit};
  return {.exit = branch.exit,
          .conditional = is_conditional_branch(opcode),
          .target = address + static_cast<uint64_t>(int64_t{branch.displacement})};
}

BranchDescription describe_aarch32_branch(const Instruction& instruction, uint64_t address) {
  ocsd_instr_info decoded{};
  decoded.pe_type = {ARCH_AA64, profile_CortexA};
  decoded.isa = instruction.kind == CodeKind::kThumb ? ocsd_isa_thumb2 : ocsd_isa_arm;
  decoded.instr_addr = address;
  decoded.opcode = instruction.opcode;
  TrcIDecode().DecodeInstruction(&decoded);

  // `it_condition` is the condition code (0 to 15) that a preceding Thumb IT instruction gives to this one,
  // or kOutsideItBlock, which is 16.
  constexpr uint8_t kConditionAlways = 14;
  const bool conditional = decoded.is_conditional != 0 || instruction.it_condition < kConditionAlways;
  const bool is_call = decoded.sub_type == OCSD_S_INSTR_BR_LINK;
  if (decoded.type == OCSD_INSTR_BR) {
    return {is_call ? BlockExit::kCall : BlockExit::kJump, conditional, decoded.branch_addr};
  }
  if (decoded.type != OCSD_INSTR_BR_INDIRECT) return {};
  if (is_call) return {BlockExit::kIndirectCall, conditional};
  return {decoded.sub_type == OCSD_S_INSTR_NONE ? BlockExit::kIndirectJump : BlockExit::kReturn, conditional};
}

/// Returns nothing if Capstone does not know the instruction.
std::optional<std::string> capstone_text(csh capstone, const Instruction& instruction, uint64_t address) {
  uint64_t code = instruction.opcode;
  size_t size = instruction.size;
  size_t count = 1;
  if (instruction.it_condition != kOutsideItBlock) {
    // Capstone shows the condition only if it has just read an IT instruction. So one is put in front, which
    // is in the low bits, because `code` is read as little-endian bytes. Bits 4 to 7 of an IT are its
    // condition.
    constexpr uint64_t kItForOneInstruction = 0xbf08;
    constexpr size_t kItBytes = 2;
    code = code << (8 * kItBytes) | kItForOneInstruction | uint64_t{instruction.it_condition} << 4;
    size += kItBytes;
    address -= kItBytes;
    ++count;
  }

  cs_insn* decoded = nullptr;
  const size_t decoded_count =
      cs_disasm(capstone, reinterpret_cast<const uint8_t*>(&code), size, address, count, &decoded);
  std::optional<std::string> text;
  if (decoded_count == count) {
    const cs_insn& last = decoded[count - 1];
    text = last.mnemonic;
    if (last.op_str[0] != '\0') text->append(" ").append(last.op_str);
  }
  if (decoded_count != 0) cs_free(decoded, decoded_count);
  return text;
}

/// Armv8 has added instructions and removed others, and each mode of Capstone knows only one of those sets.
std::optional<std::string> aarch32_text(csh capstone, const Instruction& instruction, uint64_t address) {
  const size_t instruction_set = instruction.kind == CodeKind::kThumb ? CS_MODE_THUMB : CS_MODE_ARM;
  for (const size_t mode : {instruction_set | CS_MODE_V8, instruction_set}) {
    cs_option(capstone, CS_OPT_MODE, mode);
    if (auto text = capstone_text(capstone, instruction, address)) return text;
  }
  return std::nullopt;
}

/// Returns the assembler's directive that would produce the same bytes.
std::string directive_text(const Instruction& instruction) {
  const auto [opcode, size, kind, it_condition] = instruction;
  const size_t digits = 2 * size_t{size};
  if (kind == CodeKind::kThumb) {
    // The assembler wants the first halfword in the high bits.
    return size == 2 ? ".inst.n " + hex(opcode, digits) : ".inst.w " + hex(std::rotl(opcode, 16), digits);
  }
  if (kind != CodeKind::kData) return ".inst " + hex(opcode, digits);
  if (size == 1) return ".byte " + hex(opcode, digits);
  return (size == 2 ? ".short " : ".word ") + hex(opcode, digits);
}

bool is_aarch32(CodeKind kind) { return kind == CodeKind::kArm || kind == CodeKind::kThumb; }

}  // namespace

BranchDescription describe_branch(const Instruction& instruction, uint64_t address) {
  if (instruction.kind == CodeKind::kA64) return describe_a64_branch(instruction.opcode, address);
  if (is_aarch32(instruction.kind)) return describe_aarch32_branch(instruction, address);
  return {};
}

Disassembler::Disassembler() {
  if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &a64_handle_) != CS_ERR_OK ||
      cs_open(CS_ARCH_ARM, CS_MODE_ARM, &aarch32_handle_) != CS_ERR_OK) {
    throw std::runtime_error("Capstone lacks AArch64 or Arm");
  }
}

Disassembler::~Disassembler() {
  cs_close(&a64_handle_);
  cs_close(&aarch32_handle_);
}

std::string Disassembler::disassemble(const Instruction& instruction, uint64_t address) const {
  std::optional<std::string> text;
  if (instruction.kind == CodeKind::kA64) text = capstone_text(a64_handle_, instruction, address);
  if (is_aarch32(instruction.kind)) text = aarch32_text(aarch32_handle_, instruction, address);
  return text ? *text : directive_text(instruction);
}

}  // namespace sightline
