#include "core/sources/coresight/opencsd_code.h"

namespace sightline {

ocsd_err_t OpenCsdCode::ReadTargetMemory(ocsd_vaddr_t address, uint8_t /*trace_id*/,
                                         ocsd_mem_space_acc_t /*space*/, uint32_t* size, uint8_t* out) {
  if (hidden_) {
    *size = 0;
    return OCSD_OK;
  }
  const Location at = flow_.locate(address);
  *size = static_cast<uint32_t>(graph_.read(*at.region, address - at.base, {out, *size}));
  return OCSD_OK;
}

ocsd_err_t OpenCsdCode::DecodeInstruction(ocsd_instr_info* instruction) {
  // For an instruction set that it lacks, such as Jazelle, OpenCSD leaves these unset and then reads them.
  instruction->next_isa = instruction->isa;
  instruction->type = OCSD_INSTR_OTHER;
  instruction->sub_type = OCSD_S_INSTR_NONE;
  const ocsd_err_t status = decoder_.DecodeInstruction(instruction);
  if (instruction->isa == ocsd_isa_aarch64 && is_register_compare_branch(instruction->opcode)) {
    // These are newer than OpenCSD 1.5.5.
    instruction->type = OCSD_INSTR_BR;
    instruction->is_conditional = 1;
    instruction->branch_addr =
        instruction->instr_addr +
        static_cast<uint64_t>(int64_t{classify_a64(instruction->opcode, false).displacement});
  }
  return status;
}

ocsd_instr_info OpenCsdCode::instruction_at(uint64_t address, ocsd_isa isa) {
  ocsd_instr_info instruction{};
  instruction.pe_type = {ARCH_AA64, profile_CortexA};
  instruction.isa = isa;
  instruction.instr_addr = address;
  uint32_t size = sizeof instruction.opcode;
  ReadTargetMemory(address, 0, OCSD_MEM_SPACE_ANY, &size, reinterpret_cast<uint8_t*>(&instruction.opcode));
  DecodeInstruction(&instruction);
  return instruction;
}

void OpenCsdCode::cut_before(ocsd_generic_trace_elem& range, uint64_t address) {
  range.en_addr = range.st_addr;
  range.num_instr_range = 0;
  range.last_i_type = OCSD_INSTR_OTHER;
  for (;;) {
    const uint8_t size = instruction_at(range.en_addr, range.isa).instr_size;
    if (size == 0 || range.en_addr + size > address) return;
    range.en_addr += size;
    ++range.num_instr_range;
  }
}

BlockGraph::Ending OpenCsdCode::ending_of(const ocsd_generic_trace_elem& range) {
  const bool links = range.last_i_subtype == OCSD_S_INSTR_BR_LINK;
  if (range.last_i_type == OCSD_INSTR_BR_INDIRECT) {
    return {links                                       ? Exit::kIndirectCall
            : range.last_i_subtype == OCSD_S_INSTR_NONE ? Exit::kIndirectJump
                                                        : Exit::kReturn};
  }
  if (range.last_i_type != OCSD_INSTR_BR) return {Exit::kBarrier};

  const ocsd_instr_info last = instruction_at(range.en_addr - range.last_instr_sz, range.isa);
  return {links ? Exit::kCall : Exit::kJump, static_cast<int32_t>(last.branch_addr - range.en_addr)};
}

Exit OpenCsdCode::run(const ocsd_generic_trace_elem& range) {
  Exit exit = Exit::kNone;
  uint32_t instructions_left = range.num_instr_range;
  // A range can run on from one mapping into the next.
  for (uint64_t start = range.st_addr; start < range.en_addr;) {
    const Location at = flow_.locate(start);
    const uint64_t offset = start - at.base;
    if (offset >= at.region->size) break;
    const uint64_t bytes_left = range.en_addr - start;
    const auto size = static_cast<uint32_t>(std::min(bytes_left, at.region->size - offset));
    const auto instructions = static_cast<uint32_t>(uint64_t{instructions_left} * size / bytes_left);
    const bool ends_in_atom = size == bytes_left && range.last_i_type != OCSD_INSTR_OTHER;
    Block& block = graph_.range(*at.region, static_cast<uint32_t>(offset), size, instructions, ends_in_atom,
                                [&] { return ending_of(range); });
    flow_.run(block, start, ends_in_atom && range.last_instr_exec != 0);
    exit = block.exit;
    instructions_left -= instructions;
    start += size;
  }
  return exit;
}

void OpenCsdCode::miss(uint64_t address) { flow_.arrive(flow_.locate(address).region->missing, address); }

}  // namespace sightline
