#pragma once

#include "core/analysis/stack_record.h"
#include "core/base/flat_map.h"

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

  void push(Frame frame, bool seen) {
    uint32_t& child = children_[pair_key(top_, frame)];
    if (child == 0) {
      child = static_cast<uint32_t>(nodes_.size());
      nodes_.push_back({top_, frame});
    }
    top_ = child;
    stack_record::Node& node = nodes_[top_];
    node.calls += seen && counted_ ? 1 : 0;
    node.seen |= seen;
    frames_.push_back(frame);
  }

  void pop() {
    frames_.pop_back();
    top_ = nodes_[top_].parent;
  }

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
