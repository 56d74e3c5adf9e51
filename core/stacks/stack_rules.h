#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "core/symbols/images.h"

namespace sightline {

/// A function on a call stack. Code that we lack is one frame for its whole image, with `kOpaque` set.
using Frame = FunctionId;
constexpr Frame kOpaque = Frame{1} << 31;
constexpr Frame kNoFrame = ~Frame{0};

/// Deeper frames are charged to their ancestor at this depth.
constexpr size_t kMaxDepth = 1024;

/// Why a thread's own code stood still. Of several reasons, the later one here is given. The order is that of
/// PAUSES in web/engine.
enum class Pause : uint8_t { kNone, kUntraced, kSystemCall, kInterrupt, kFault, kMissingCode, kOffCpu, kGap };

/// A pause is drawn as a frame. That of an exception also lies below its handler, where the trace has that.
constexpr Frame kFirstPause = kOpaque - 16;
constexpr Frame frame_of(Pause pause) { return kFirstPause + static_cast<Frame>(pause); }
constexpr bool is_pause(Frame frame) { return frame >= kFirstPause && frame < kOpaque; }

/// How control left the last block. It takes effect when the next one runs, wherever that is decoded.
enum class Transfer : uint8_t {
  kNone,
  kJump,  ///< a direct branch out of the function
  kIndirectJump,
  kCall,
  kReturn,
  kSystemCall,
  kInterrupt,
  kFault,
  kResume,  ///< after something that was not traced
  kLateJump,
  kLateCall,
  kCarried,  ///< whatever ended the thread's previous stay
  kLateCarried,
};

constexpr Pause pause_after(Transfer transfer) {
  return transfer == Transfer::kSystemCall  ? Pause::kSystemCall
         : transfer == Transfer::kInterrupt ? Pause::kInterrupt
         : transfer == Transfer::kFault     ? Pause::kFault
                                            : Pause::kUntraced;
}

/// What is left of a transfer when tracing pauses before its target runs.
constexpr Transfer interrupted(Transfer transfer) {
  switch (transfer) {
    case Transfer::kNone:
    case Transfer::kSystemCall:
    case Transfer::kInterrupt:
    case Transfer::kFault:
      return Transfer::kResume;
    case Transfer::kJump:
    case Transfer::kIndirectJump:
      return Transfer::kLateJump;
    case Transfer::kCall:
      return Transfer::kLateCall;
    case Transfer::kCarried:
      return Transfer::kLateCarried;
    default:
      return transfer;
  }
}

/// `carried` is what ended the thread's previous stay.
constexpr Transfer resolve(Transfer transfer, Transfer carried) {
  if (transfer == Transfer::kCarried) return carried;
  return transfer == Transfer::kLateCarried ? interrupted(carried) : transfer;
}

struct Target {
  Frame frame = kNoFrame;
  bool is_entry = false;   ///< the function's first instruction
  bool shapeless = false;  ///< no one knows where functions begin here
  bool privileged = false;
};

/// Pop, then maybe push the target. Afterwards the target's function is on top.
struct Move {
  enum Push : uint8_t {
    kNothing,
    kSeen,
    kInferred,
    kCaller,   ///< the stack ran out: all that came before was called by the target
    kNewStack  ///< the popped frames did not end; we lost track of them
  };

  uint32_t pops = 0;
  Push push = kNothing;
  Frame exception = kNoFrame;  ///< pushed below the target
};

namespace stack_rules {

/// Bounds the cost of a search, whatever runaway depth has built up.
constexpr size_t kSearchDepth = 512;

/// Unwinds to a frame below the top one. Without one, the move is `otherwise`.
inline std::optional<Move> unwind(std::span<const Frame> stack, bool whole, Frame frame, Move otherwise) {
  const size_t depth = std::min(stack.size(), kSearchDepth);
  for (uint32_t pops = 1; pops < depth; ++pops) {
    if (stack[stack.size() - 1 - pops] == frame) return Move{pops};
  }
  if (whole || depth == kSearchDepth) return otherwise;
  return std::nullopt;
}

inline std::optional<Move> resume(const Target& target, std::span<const Frame> stack, bool whole) {
  if (target.frame == stack.back()) return Move{};
  if ((target.frame & kOpaque) != 0) return Move{(stack.back() & kOpaque) != 0 ? 1U : 0U, Move::kInferred};
  if (target.is_entry) return Move{0, Move::kInferred};  // a signal handler, or a callback from missing code
  const auto move =
      unwind(stack, whole, target.frame, {static_cast<uint32_t>(stack.size()), Move::kNewStack});
  return move && move->push == Move::kNewStack && !whole ? std::nullopt : move;
}

inline bool is_in_handler(std::span<const Frame> stack) {
  return stack.size() > 2 && is_pause(stack[stack.size() - 2]);
}

inline std::optional<Move> leave_handler(const Target& target, std::span<const Frame> stack, bool whole) {
  auto move = resume(target, stack.first(stack.size() - 2), whole);
  if (move) move->pops += 2;
  return move;
}

}  // namespace stack_rules

/// The one definition of call stacks. `stack` is not empty. Unless it is `whole`, it is only the top of the
/// real one, and the answer is nothing where it would depend on the rest.
inline std::optional<Move> plan_move(Transfer transfer, const Target& target, std::span<const Frame> stack,
                                     bool whole) {
  constexpr Move kPush{0, Move::kSeen};
  constexpr Move kReplace{1, Move::kSeen};
  constexpr Move kReplaceInferred{1, Move::kInferred};
  const bool slices = target.frame == stack.back();
  const bool may_be_entry = target.is_entry || target.shapeless;
  switch (transfer) {
    case Transfer::kCall:
      return kPush;
    case Transfer::kReturn:
      if (stack.size() == 1 && !whole) return std::nullopt;
      if (stack_rules::is_in_handler(stack)) return stack_rules::leave_handler(target, stack, whole);
      if (target.is_entry) return kReplaceInferred;  // into a signal handler or trampoline
      return stack_rules::unwind(stack, whole, target.frame,
                                 stack.size() == 1 ? Move{1, Move::kCaller} : kReplaceInferred);
    case Transfer::kNone:
    case Transfer::kJump:
      return slices ? Move{} : kReplace;
    case Transfer::kIndirectJump:
      if (slices) return Move{};
      return may_be_entry ? kReplace : stack_rules::unwind(stack, whole, target.frame, kReplaceInferred);
    case Transfer::kSystemCall:
    case Transfer::kInterrupt:
    case Transfer::kFault:
      if (target.privileged && (target.frame & stack.back() & kOpaque) == 0)
        return Move{0, Move::kSeen, frame_of(pause_after(transfer))};
      break;
    case Transfer::kLateCall:
      if (may_be_entry) return kPush;
      break;
    case Transfer::kLateJump:
      if (!slices && may_be_entry) return kReplace;
      break;
    default:
      break;
  }
  if (!slices && !target.privileged) {
    if (stack.size() == 1 && !whole) return std::nullopt;
    if (stack_rules::is_in_handler(stack)) return stack_rules::leave_handler(target, stack, whole);
  }
  return stack_rules::resume(target, stack, whole);
}

inline Move plan_whole_move(Transfer transfer, const Target& target, std::span<const Frame> stack) {
  constexpr Move kFirst{0, Move::kNewStack};
  return stack.empty() ? kFirst : plan_move(transfer, target, stack, true).value_or(kFirst);
}

}  // namespace sightline
