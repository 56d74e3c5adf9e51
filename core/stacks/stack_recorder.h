#pragma once

#include "core/base/flat_map.h"
#include "core/stacks/stack_record.h"

namespace sightline {

/// Follows the calls of one stay, which begins on a stack that it does not know.
class StackRecorder {
 public:
  /// Control arrives at `target` after `position` instructions.
  void move(Transfer transfer, const Target& target, uint64_t position) {
    if (transfer == Transfer::kNone && target.frame == top_frame_) return;
    charge(position);
    const auto planned = frames_.empty() ? std::nullopt : plan_move(transfer, target, frames_, false);
    if (!planned) return begin_section(transfer, target);
    for (uint32_t pops = planned->pops; pops != 0; --pops) pop();
    if (planned->exception != kNoFrame) push(planned->exception, true);
    if (planned->push != Move::kNothing) push(target.frame, planned->push == Move::kSeen);
    top_frame_ = target.frame;
  }

  /// The same for what plan_move makes of a plain call, return, tail call or jump within a function. Returns
  /// false for all else.
  [[gnu::always_inline]] bool try_move(Transfer transfer, const Target& target, uint64_t position) {
    if (transfer == Transfer::kCall && !frames_.empty()) {
      charge(position);
      push(target.frame, true);
    } else if (transfer == Transfer::kReturn && frames_.size() > 1 && frames_.end()[-2] == target.frame &&
               !target.is_entry) {
      charge(position);
      pop();
    } else if (transfer > Transfer::kIndirectJump || target.frame == top_frame_) {
      return transfer <= Transfer::kIndirectJump;
    } else if (target.is_entry && !frames_.empty()) {
      charge(position);
      pop();
      push(target.frame, true);
    } else {
      return false;
    }
    top_frame_ = target.frame;
    return true;
  }

  /// Whether instructions from `position` on are in the selection. The stack is followed either way.
  void count(bool counted, uint64_t position) {
    charge(position);
    counted_ = counted;
  }

  /// Appends the header and the stay's sections, and gets ready for the next stay.
  void finish(stack_record::Header header, uint64_t position, Bytes& out);

 private:
  void charge(uint64_t position) {
    if (counted_ && !nodes_.empty()) nodes_[top_].instructions += position - position_;
    position_ = position;
  }

  [[gnu::always_inline]] void push(Frame frame, bool seen) {
    const uint32_t* child = children_.find_at_once(pair_key(top_, frame));
    top_ = child != nullptr ? *child : child_of_top(frame);
    stack_record::Node& node = nodes_[top_];
    node.calls += seen && counted_ ? 1 : 0;
    node.seen |= seen;
    frames_.push_back(frame);
  }

  void pop() {
    frames_.pop_back();
    top_ = nodes_[top_].parent;
  }

  uint32_t child_of_top(Frame frame);
  void begin_section(Transfer opening, const Target& target);
  void end_section();

  bool counted_ = true;
  uint64_t position_ = 0;
  Frame top_frame_ = kNoFrame;
  uint32_t top_ = 0;
  std::vector<Frame> frames_;

  stack_record::Section section_;
  std::vector<stack_record::Node> nodes_;
  FlatMap<uint32_t> children_;

  uint32_t section_count_ = 0;
  Bytes sections_;
};

}  // namespace sightline
