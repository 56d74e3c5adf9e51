// Finds the callers of a sample of `perf record --call-graph dwarf`, which holds a thread's registers and a
// copy of the top of its stack. Each step goes from a function to its caller by the unwind rule that the
// binary has for the current address. Where there is no rule, the step follows the frame pointer.

#pragma once

#include "core/aggregates/gaps.h"
#include "core/sources/samples/code_locator.h"
#include "core/sources/samples/user_registers.h"

namespace sightline {

/// Returns the frame of the caller that AArch64's link register names, if that register still holds the
/// return address of the function at `pc`. It does until the function makes a call of its own, after which it
/// points into the function itself.
std::optional<CodeAddress> caller_in_link_register(CodeLocator& code, uint64_t pc, uint64_t link_register);

class Unwinder {
 public:
  /// If `architecture` is kOther, `unwind` must not be called.
  Unwinder(Architecture architecture, CodeLocator& code);

  /// Appends the thread's frames in user space, innermost first. If the outermost is not reached, this
  /// returns why. `register_mask` says which registers the sample has, and those must have 64 bits.
  std::optional<GapKind> unwind(const SampleRecord& sample, uint64_t register_mask,
                                std::vector<CodeAddress>& frames);

 private:
  enum class Step : uint8_t {
    kFoundCaller,
    /// The function has no caller.
    kOutermost,
    /// The return address lies above the copy of the stack.
    kBeyondCopy,
    kFailed,
  };

  /// Changes the current frame to its caller's. `address` is the current frame's program counter, less one if
  /// the frame was stopped by making a call, so that it lies inside the call instruction.
  Step step(uint64_t address);
  const UnwindRule* rule_at(uint64_t address);
  Step step_by_rule(const UnwindRule& rule);
  std::optional<uint64_t> compute_cfa(const UnwindRule& rule) const;
  std::optional<uint64_t> value_in_caller(const RegisterRule& rule, uint64_t cfa) const;
  Step step_without_rule(uint64_t address);
  /// Restores the registers that an AArch64 kernel saved for a signal. Returns false if it finds none.
  bool step_out_of_signal_frame(uint64_t frame_pointer);
  Step step_by_frame_pointer(uint64_t address);
  /// Makes the caller the current frame, if `return_address` can be one. `stack_pointer` is the caller's, and
  /// `was_interrupted` says that a signal stopped the caller.
  Step return_to(uint64_t return_address, uint64_t stack_pointer, bool was_interrupted);

  uint64_t stack_pointer() const { return state_.get(registers_.stack_pointer).value_or(0); }

  bool is_aarch64_;
  Architecture architecture_;
  SpecialRegisters registers_;
  CodeLocator& code_;

  // These describe the current frame.
  ThreadState state_;
  /// Whether the frame was stopped by the sample or by a signal, and not by making a call.
  bool is_interrupted_ = true;
  /// Whether the stack pointer is only a lower bound, as it is on AArch64 after a step by the frame pointer.
  bool is_stack_pointer_inexact_ = false;
};

}  // namespace sightline
