// The one definition of how a call stack follows from instruction trace. `plan_move` says which frames a
// control transfer pops and pushes, including for tail calls, longjmp, signals, exceptions and gaps in the
// trace. Every class that follows a stack uses these rules, so that they all agree. Two classes repeat the
// commonest cases in a fast path: `StackRecorder::try_move` and `SegmentReplay::apply_move`.
//
// A frame is a function, or one of two stand-ins. Missing code is a whole binary that was not found, and so
// could not be decoded. A pause is a time in which the thread's own code did not run, such as an interrupt.
// The target is the instruction at which control arrives, and `is_entry` says that it is the first of its
// function. Workers, which each decode a part of the trace, know only the top of a stack. They pass
// `is_whole` as false, and get `std::nullopt` where the answer depends on the frames below. A `Move` is
// written here as {pops, push}.

#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "core/stacks/frames.h"

namespace sightline {

/// A change to a call stack: pop some frames, and then perhaps push the target. Afterwards the target's
/// function is on top.
struct Move {
  enum Push : uint8_t {
    kNothing,
    kSeen,      ///< The trace shows the target being entered.
    kInferred,  ///< The target is running, but the trace does not show how it was entered.
    kCaller,    ///< A return has emptied the stack, so the target is the caller of all that came before.
    kNewStack,  ///< The trace no longer matches the stack. Its frames are discarded, and a new one starts.
  };

  uint32_t pops = 0;
  Push push = kNothing;
  /// For an exception, the frame of its pause, which is pushed just before the target.
  Frame exception = kNoFrame;
};

namespace stack_rules {

/// A search goes no further down a stack than this, so that it stays cheap on a stack that unmatched calls
/// have made very deep.
constexpr size_t kMaxSearchDepth = 512;

/// Plans to unwind to the nearest `frame` below the top one. If there is none, the plan is `otherwise`.
inline std::optional<Move> unwind(std::span<const Frame> stack, bool is_whole, Frame frame, Move otherwise) {
  const size_t depth = std::min(stack.size(), kMaxSearchDepth);
  for (uint32_t pops = 1; pops < depth; ++pops) {
    if (stack[stack.size() - 1 - pops] == frame) return Move{pops};
  }
  // The frame was not found. That is final only if the unknown frames would not have been searched either.
  if (is_whole || depth == kMaxSearchDepth) return otherwise;
  return std::nullopt;
}

/// Plans for control that arrives by a path which the trace does not show.
inline std::optional<Move> resume(const Target& target, std::span<const Frame> stack, bool is_whole) {
  if (target.frame == stack.back()) return Move{};
  // Missing code replaces other missing code, so that such frames do not pile up.
  if (is_missing_code_frame(target.frame))
    return Move{is_missing_code_frame(stack.back()) ? 1U : 0U, Move::kInferred};
  // This is a signal handler, or a callback from missing code.
  if (target.is_entry) return Move{0, Move::kInferred};

  // Control is in the middle of another function, which must be a caller. If no frame matches, a new stack
  // starts.
  const Move start_afresh{static_cast<uint32_t>(stack.size()), Move::kNewStack};
  const std::optional<Move> move = unwind(stack, is_whole, target.frame, start_afresh);
  // A new stack pops every frame, and their number is known only for a whole stack.
  if (move && move->push == Move::kNewStack && !is_whole) return std::nullopt;
  return move;
}

/// Returns whether the top frame is an exception handler, on top of its pause and of the interrupted code.
inline bool is_in_handler(std::span<const Frame> stack) {
  return stack.size() > 2 && is_pause(stack[stack.size() - 2]);
}

/// Plans to pop a handler and its pause, and to resume the code below them.
inline std::optional<Move> leave_handler(const Target& target, std::span<const Frame> stack, bool is_whole) {
  constexpr uint32_t kHandlerAndPause = 2;
  std::optional<Move> move = resume(target, stack.first(stack.size() - kHandlerAndPause), is_whole);
  if (move) move->pops += kHandlerAndPause;
  return move;
}

}  // namespace stack_rules

/// Plans what a transfer does to `stack`, which lists its frames outermost first and is not empty. Unless
/// `is_whole`, it is only the top of the real stack, and there is no plan if that would depend on the rest.
inline std::optional<Move> plan_move(Transfer transfer, const Target& target, std::span<const Frame> stack,
                                     bool is_whole) {
  constexpr Move kPush{0, Move::kSeen};
  constexpr Move kReplace{1, Move::kSeen};
  constexpr Move kReplaceInferred{1, Move::kInferred};
  const bool is_same_function = target.frame == stack.back();
  // In code without symbols or unwind tables, any instruction may be the start of a function.
  const bool may_be_entry = target.is_entry || target.lacks_boundaries;
  switch (transfer) {
    case Transfer::kCall:
      return kPush;
    case Transfer::kReturn:
      if (stack.size() == 1 && !is_whole) return std::nullopt;
      if (stack_rules::is_in_handler(stack)) return stack_rules::leave_handler(target, stack, is_whole);
      // A return to the start of a function enters a signal handler or a trampoline.
      if (target.is_entry) return kReplaceInferred;
      // If the target is not on the stack, it takes the place of the function that returns. From the
      // outermost frame, that reveals a caller which was entered before the trace began.
      return stack_rules::unwind(stack, is_whole, target.frame,
                                 stack.size() == 1 ? Move{1, Move::kCaller} : kReplaceInferred);
    case Transfer::kNone:
    case Transfer::kJump:
      // A jump to another function is a tail call.
      return is_same_function ? Move{} : kReplace;
    case Transfer::kIndirectJump:
      if (is_same_function) return Move{};
      if (may_be_entry) return kReplace;
      // A jump into the middle of another function is a longjmp, or the landing of a C++ exception.
      return stack_rules::unwind(stack, is_whole, target.frame, kReplaceInferred);
    case Transfer::kSystemCall:
    case Transfer::kInterrupt:
    case Transfer::kFault:
      // A traced handler is pushed on top of its pause, unless the handler and the interrupted code are both
      // missing code. `privileged` means that the target is above user space, and so is the handler.
      if (target.privileged &&
          !(is_missing_code_frame(target.frame) && is_missing_code_frame(stack.back()))) {
        return Move{0, Move::kSeen, pause_frame(pause_after(transfer))};
      }
      break;
    // In these two cases tracing stopped before the target ran. If it resumes at what may be the start of a
    // function, that function is taken to be the one that the call or jump went to.
    case Transfer::kLateCall:
      if (may_be_entry) return kPush;
      break;
    case Transfer::kLateJump:
      if (!is_same_function && may_be_entry) return kReplace;
      break;
    default:
      break;
  }

  // The trace does not show how control came here. If it is back in user space, a running handler has ended.
  if (!is_same_function && !target.privileged) {
    if (stack.size() == 1 && !is_whole) return std::nullopt;
    if (stack_rules::is_in_handler(stack)) return stack_rules::leave_handler(target, stack, is_whole);
  }
  return stack_rules::resume(target, stack, is_whole);
}

/// Plans a move on a stack that is known in full, and which may be empty.
inline Move plan_move_on_whole_stack(Transfer transfer, const Target& target, std::span<const Frame> stack) {
  constexpr Move kFirstFrame{0, Move::kNewStack};
  if (stack.empty()) return kFirstFrame;
  return plan_move(transfer, target, stack, /*is_whole=*/true).value_or(kFirstFrame);
}

}  // namespace sightline
