// Reads the user-space registers that a sample has saved (PERF_SAMPLE_REGS_USER), for the architectures whose
// stacks Sightline can unwind. perf numbers the registers as in arch/*/include/uapi/asm/perf_regs.h, and
// unwind rules number them as each architecture's DWARF ABI does.

#pragma once

#include "core/sources/samples/sample_record.h"
#include "core/symbols/unwind/thread_state.h"

namespace sightline {

/// The architecture of the recorded machine. TypeScript passes these values, so their order matters.
enum class Architecture : uint8_t { kOther, kAArch64, kX86_64 };

/// The DWARF numbers of the registers that have a role in unwinding.
struct SpecialRegisters {
  uint32_t frame_pointer, stack_pointer, program_counter;
};

constexpr SpecialRegisters kAArch64Registers{.frame_pointer = 29, .stack_pointer = 31, .program_counter = 32};
constexpr SpecialRegisters kX86Registers{.frame_pointer = 6, .stack_pointer = 7, .program_counter = 16};
/// AArch64's x30, in which a call leaves its return address.
constexpr uint32_t kLinkRegister = 30;

/// Returns the DWARF number of a register, or kUnwoundRegisterCount for one that unwinding does not use.
constexpr uint32_t dwarf_number(Architecture architecture, uint32_t perf_number) {
  constexpr uint32_t kUnused = kUnwoundRegisterCount;
  if (architecture == Architecture::kAArch64) return std::min(perf_number, kUnused);
  // perf's order is ax, bx, cx, dx, si, di, bp, sp and ip, then the flags and six segment registers, and then
  // r8 to r15.
  constexpr std::array<uint32_t, 9> kFirstNine{0, 3, 2, 1, 4, 5, 6, 7, 16};
  constexpr uint32_t kPerfR8 = 16, kPerfR15 = 23, kDwarfR8 = 8;
  if (perf_number < kFirstNine.size()) return kFirstNine[perf_number];
  return perf_number >= kPerfR8 && perf_number <= kPerfR15 ? perf_number - kPerfR8 + kDwarfR8 : kUnused;
}

/// `mask` has a bit for each saved register, by perf's numbers. The sample must have its user registers.
inline ThreadState read_registers(Architecture architecture, uint64_t mask, const SampleRecord& sample) {
  ThreadState state;
  for (size_t index = 0; mask != 0; ++index) {
    const uint32_t number = dwarf_number(architecture, static_cast<uint32_t>(std::countr_zero(mask)));
    if (number < kUnwoundRegisterCount) state.set(number, word_at(sample.user_registers, index));
    mask &= mask - 1;
  }
  return state;
}

}  // namespace sightline
