// Unwinds a copy of a user stack, on AArch64 and x86-64. `state_` starts with the sampled registers, and each
// step changes them to those of the caller. The CFA (canonical frame address) of a function is the stack
// pointer of its caller. A frame record is the pair of words to which a frame pointer points: the caller's
// frame pointer, and the return address. An image is a mapped binary or an anonymous region.

#include "core/sources/samples/unwinder.h"

#include "core/stacks/frames.h"
#include "core/symbols/unwind/expression.h"

namespace sightline {
namespace {

using Kind = RegisterRule::Kind;

constexpr uint64_t kWordBytes = 8, kFrameRecordBytes = 16;
/// A frame pointer that is further than this above the stack pointer is taken to be some other number.
constexpr uint64_t kMaxFrameBytes = uint64_t{8} << 20;

uint64_t plus(uint64_t address, int64_t offset) { return address + static_cast<uint64_t>(offset); }

/// Returns the function whose stack frame the code uses, which for a part such as `foo.cold` is `foo`.
FunctionId frame_function(CodeLocator& code, uint64_t address) {
  const CodeRange& range = code.find({address, CpuMode::kUser});
  const Image* image = code.images().find(range.image);
  if (image == nullptr || image->functions.empty()) return range.function;
  return image->first_function + image->functions[range.function - image->first_function].frame;
}

}  // namespace

std::optional<CodeAddress> caller_in_link_register(CodeLocator& code, uint64_t pc, uint64_t link_register) {
  // A function that has saved the register can use it for data, which hardly ever points to an instruction.
  constexpr uint64_t kInstructionBytes = 4;
  const uint64_t return_address = code.without_signature(link_register);
  const uint64_t call = return_address - 1;
  if (return_address % kInstructionBytes != 0 || !code.is_user_code(call)) return std::nullopt;
  if (frame_function(code, call) == frame_function(code, pc)) return std::nullopt;
  return CodeAddress{call, CpuMode::kUser};
}

Unwinder::Unwinder(Architecture architecture, CodeLocator& code)
    : is_aarch64_(architecture == Architecture::kAArch64),
      architecture_(architecture),
      registers_(is_aarch64_ ? kAArch64Registers : kX86Registers),
      code_(code) {}

std::optional<GapKind> Unwinder::unwind(const SampleRecord& sample, uint64_t register_mask,
                                        std::vector<CodeAddress>& frames) {
  state_ = read_registers(architecture_, register_mask, sample);
  state_.set_stack(stack_pointer(), sample.stack);
  is_interrupted_ = true;
  is_stack_pointer_inexact_ = false;

  Step outcome = Step::kFoundCaller;
  while (outcome == Step::kFoundCaller) {
    const std::optional<uint64_t> pc = state_.get(registers_.program_counter);
    if (!pc) return GapKind::kCannotUnwind;
    if (frames.size() >= kMaxDepth) return GapKind::kStackTooDeep;
    // A frame is "interrupted" if the sample or a signal stopped it, and its PC is then exact. The PC of any
    // other frame is a return address, which can lie beyond the function, so an address in the call is used.
    const uint64_t address = is_interrupted_ ? *pc : *pc - 1;
    frames.push_back({address, CpuMode::kUser});
    outcome = step(address);
  }
  if (outcome == Step::kOutermost) return std::nullopt;
  // If the kernel could not fill the copy, a larger copy would not have helped.
  const bool needs_larger_copy = outcome == Step::kBeyondCopy && sample.is_stack_copy_full;
  return needs_larger_copy ? GapKind::kStackCopyTooSmall : GapKind::kCannotUnwind;
}

Unwinder::Step Unwinder::step(uint64_t address) {
  const UnwindRule* rule = rule_at(address);
  return rule != nullptr ? step_by_rule(*rule) : step_without_rule(address);
}

const UnwindRule* Unwinder::rule_at(uint64_t address) {
  const CodeRange& range = code_.find({address, CpuMode::kUser});
  const Image* image = code_.images().find(range.image);
  if (image == nullptr) return nullptr;
  // The run-time address becomes an offset in the binary's file, and then, through the segment that has this
  // offset, the link-time address by which the table is searched.
  const uint64_t offset = address + range.address_to_offset + image->bias;
  for (const LoadSegment& segment : image->segments) {
    if (segment.executable == 0 || offset - segment.offset >= segment.size) continue;
    UnwindTable* table = code_.images().unwind_table(range.image);
    return table != nullptr ? table->rule_at(offset - segment.offset + segment.address) : nullptr;
  }
  return nullptr;
}

Unwinder::Step Unwinder::step_by_rule(const UnwindRule& rule) {
  // The first function of a thread says that its return address is undefined.
  const auto return_rule = std::ranges::find(rule.registers, rule.return_register, &RegisterRule::number);
  const bool is_return_address_saved = return_rule != rule.registers.end();
  if (is_return_address_saved && return_rule->kind == Kind::kUndefined) return Step::kOutermost;
  // A frame that has made a call must have saved its return address.
  if (!is_return_address_saved && !is_interrupted_) return Step::kFailed;
  const std::optional<uint64_t> cfa = compute_cfa(rule);
  if (!cfa) return Step::kFailed;

  // All rules read the registers of the current frame, so no register may change before all are computed.
  std::array<std::optional<uint64_t>, kUnwoundRegisterCount> values;
  for (const RegisterRule& saved : rule.registers) values[saved.number] = value_in_caller(saved, *cfa);
  for (const RegisterRule& saved : rule.registers) state_.set(saved.number, values[saved.number]);

  const std::optional<uint64_t> return_address = state_.get(rule.return_register);
  // Registers are saved below the CFA, so a CFA beyond the copy of the stack explains why one cannot be read.
  if (!return_address) return *cfa > state_.stack_end() ? Step::kBeyondCopy : Step::kFailed;
  is_stack_pointer_inexact_ = false;
  return return_to(*return_address, *cfa, rule.is_signal_frame);
}

std::optional<uint64_t> Unwinder::compute_cfa(const UnwindRule& rule) const {
  if (!rule.cfa.expression.empty()) return evaluate(rule.cfa.expression, state_, std::nullopt);
  if (is_stack_pointer_inexact_ && rule.cfa.base_register == registers_.stack_pointer) {
    // After a step by the frame pointer, the stack pointer is only a lower bound, and cannot give the CFA.
    // But the frame pointer points to the place at which the function has saved its caller's frame pointer,
    // and the rule says how far that place is from the CFA.
    const auto saved = std::ranges::find(rule.registers, registers_.frame_pointer, &RegisterRule::number);
    const std::optional<uint64_t> frame_pointer = state_.get(registers_.frame_pointer);
    if (!frame_pointer || saved == rule.registers.end() || saved->kind != Kind::kAtOffset)
      return std::nullopt;
    return *frame_pointer - static_cast<uint64_t>(saved->operand);
  }
  const std::optional<uint64_t> base = state_.get(rule.cfa.base_register);
  return base ? std::optional(plus(*base, rule.cfa.offset)) : std::nullopt;
}

std::optional<uint64_t> Unwinder::value_in_caller(const RegisterRule& rule, uint64_t cfa) const {
  switch (rule.kind) {
    case Kind::kAtOffset: {
      // In an epilogue, the rule still names the slot of a register that has been popped already.
      const uint64_t slot = plus(cfa, rule.operand);
      return state_.is_below_stack(slot) ? state_.get(rule.number) : state_.read_stack(slot);
    }
    case Kind::kIsOffset:
      return plus(cfa, rule.operand);
    case Kind::kInRegister:
      return state_.get(static_cast<uint64_t>(rule.operand));
    case Kind::kAtExpression: {
      const std::optional<uint64_t> slot = evaluate(rule.expression, state_, cfa);
      return slot ? state_.read_stack(*slot) : std::nullopt;
    }
    case Kind::kIsExpression:
      return evaluate(rule.expression, state_, cfa);
    default:
      return std::nullopt;
  }
}

Unwinder::Step Unwinder::step_without_rule(uint64_t address) {
  if (!is_aarch64_) return step_by_frame_pointer(address);
  const uint64_t frame_pointer = state_.get(registers_.frame_pointer).value_or(0);
  if (step_out_of_signal_frame(frame_pointer)) return Step::kFoundCaller;

  // A PLT stub has neither a rule nor a frame record. If the frame record holds the link register's value,
  // however, the record is the function's own.
  const uint64_t link_register = state_.get(kLinkRegister).value_or(0);
  const bool has_no_frame = is_interrupted_ &&
                            state_.read_stack(frame_pointer + kWordBytes) != link_register &&
                            caller_in_link_register(code_, address, link_register);
  if (has_no_frame) return return_to(link_register, stack_pointer(), /*was_interrupted=*/false);
  return step_by_frame_pointer(address);
}

/// On AArch64, a signal handler returns to code in the vDSO that has no unwind rule. The stack pointer then
/// points to the kernel's `struct rt_sigframe` with the interrupted registers (arch/arm64/kernel/signal.c).
/// It is recognized by its frame record, which repeats x29 and x30. Returns false if there is no such frame.
bool Unwinder::step_out_of_signal_frame(uint64_t frame_pointer) {
  // This is the offset of `uc.uc_mcontext.regs`, which has x0 to x30, and then the stack pointer and the PC.
  constexpr uint64_t kSavedRegistersOffset = 312;
  const uint64_t saved_registers = stack_pointer() + kSavedRegistersOffset;
  const auto saved = [&](uint32_t number) {
    return state_.read_stack(saved_registers + number * kWordBytes);
  };
  // The frame record must lie above the saved registers, and below the stack of the interrupted code.
  const std::optional<uint64_t> pc = saved(registers_.program_counter);
  const bool is_signal_frame = pc && saved(registers_.stack_pointer) > frame_pointer &&
                               frame_pointer > saved_registers + kWordBytes * registers_.program_counter &&
                               saved(registers_.frame_pointer) == state_.read_stack(frame_pointer) &&
                               saved(kLinkRegister) == state_.read_stack(frame_pointer + kWordBytes) &&
                               code_.is_user_code(*pc);
  if (!is_signal_frame) return false;
  for (uint32_t number = 0; number <= registers_.program_counter; ++number) state_.set(number, saved(number));
  is_interrupted_ = true;
  is_stack_pointer_inexact_ = false;
  return true;
}

Unwinder::Step Unwinder::step_by_frame_pointer(uint64_t address) {
  const std::optional<uint64_t> frame_pointer = state_.get(registers_.frame_pointer);
  if (!frame_pointer) return Step::kFailed;
  if (*frame_pointer == 0) {
    // The ABI ends the chain with zero. In a binary that is missing, the zero may just as well be data.
    const Image* image = code_.images().find(code_.find({address, CpuMode::kUser}).image);
    return image != nullptr && image->code_size != 0 ? Step::kOutermost : Step::kFailed;
  }
  if (*frame_pointer - stack_pointer() > kMaxFrameBytes || *frame_pointer % kWordBytes != 0) {
    return Step::kFailed;
  }
  const std::optional<uint64_t> return_address = state_.read_stack(*frame_pointer + kWordBytes);
  if (!return_address) return Step::kBeyondCopy;
  state_.set(registers_.frame_pointer, state_.read_stack(*frame_pointer));
  // On x86-64 the frame record is at the top of the frame. On AArch64 it can lie anywhere in the frame.
  is_stack_pointer_inexact_ = is_aarch64_;
  return return_to(*return_address, *frame_pointer + kFrameRecordBytes, /*was_interrupted=*/false);
}

Unwinder::Step Unwinder::return_to(uint64_t return_address, uint64_t stack_pointer, bool was_interrupted) {
  if (return_address == 0) return Step::kOutermost;
  const uint64_t pc = is_aarch64_ ? code_.without_signature(return_address) : return_address;
  // Only an interrupted function can be without a frame. For all others the stack must shrink, so that a
  // damaged stack cannot make the unwinder go in circles.
  const bool is_progress = is_interrupted_ || was_interrupted || stack_pointer > this->stack_pointer();
  if (!is_progress || !code_.is_user_code(was_interrupted ? pc : pc - 1)) return Step::kFailed;
  state_.set(registers_.program_counter, pc);
  state_.set(registers_.stack_pointer, stack_pointer);
  is_interrupted_ = was_interrupted;
  return Step::kFoundCaller;
}

}  // namespace sightline
