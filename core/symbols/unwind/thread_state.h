// The registers and the stack memory of a user thread, as a sample of `perf record --call-graph dwarf` has
// saved them. The unwinder changes the registers frame by frame. Registers have their DWARF numbers.

#pragma once

#include <array>
#include <optional>

#include "core/symbols/unwind/unwind_rule.h"

namespace sightline {

class ThreadState {
 public:
  /// `stack` is a copy of the memory from `start`, the sampled stack pointer, upwards.
  void set_stack(uint64_t start, ByteView stack) {
    stack_start_ = start;
    stack_ = stack;
  }

  std::optional<uint64_t> get(uint64_t number) const {
    if (number >= kUnwoundRegisterCount || !bit(known_registers_, static_cast<unsigned>(number))) {
      return std::nullopt;
    }
    return registers_[static_cast<size_t>(number)];
  }

  /// `number` is below kUnwoundRegisterCount. Without a value, the register becomes unknown.
  void set(uint32_t number, std::optional<uint64_t> value) {
    const uint64_t mask = uint64_t{1} << number;
    registers_[number] = value.value_or(0);
    known_registers_ = value ? known_registers_ | mask : known_registers_ & ~mask;
  }

  /// Returns the 64-bit word at an address, if the copy of the stack has it.
  std::optional<uint64_t> read_stack(uint64_t address) const {
    const uint64_t offset = address - stack_start_;
    if (offset >= stack_.size() || stack_.size() - offset < sizeof(uint64_t)) return std::nullopt;
    return load<uint64_t>(stack_.data() + offset);
  }

  bool is_below_stack(uint64_t address) const { return address < stack_start_; }
  /// The address at which the copy of the stack ends.
  uint64_t stack_end() const { return stack_start_ + stack_.size(); }

 private:
  std::array<uint64_t, kUnwoundRegisterCount> registers_{};
  /// This has a bit for each register whose value is known.
  uint64_t known_registers_ = 0;
  uint64_t stack_start_ = 0;
  ByteView stack_;
};

}  // namespace sightline
