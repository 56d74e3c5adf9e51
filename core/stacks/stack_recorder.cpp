#include "core/stacks/stack_recorder.h"

#include <utility>

#include "core/base/records.h"

namespace sightline {

uint32_t StackRecorder::child_of_top(Frame frame) {
  uint32_t& child = children_[pair_key(top_, frame)];
  if (child == 0) {
    child = static_cast<uint32_t>(nodes_.size());
    nodes_.push_back({top_, frame});
  }
  return child;
}

void StackRecorder::begin_section(Transfer opening, const Target& target) {
  end_section();
  section_ = {.target = target, .opening = opening, .counted = counted_};
  nodes_ = {{}, {stack_record::kCallerNode, target.frame}};
  top_ = children_[pair_key(stack_record::kCallerNode, target.frame)] = stack_record::kBaseNode;
  frames_ = {target.frame};
  top_frame_ = target.frame;
}

void StackRecorder::end_section() {
  if (nodes_.empty()) return;
  section_.nodes = static_cast<uint32_t>(nodes_.size());
  section_.top = top_;
  put(sections_, section_);
  put_all(sections_, nodes_);
  ++section_count_;
  nodes_.clear();
  frames_.clear();
  children_.clear();
  top_frame_ = kNoFrame;
}

void StackRecorder::finish(stack_record::Header header, uint64_t position, Bytes& out) {
  charge(position);
  end_section();
  header.sections = std::exchange(section_count_, 0);
  put(out, header);
  put_all(out, sections_);
  sections_.clear();
  position_ = 0;
}

}  // namespace sightline
