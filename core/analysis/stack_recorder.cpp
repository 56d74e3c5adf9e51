#include "core/analysis/stack_recorder.h"

namespace sightline {
namespace {

template <class T>
void append(Bytes& out, const T* items, size_t count) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(items);
  out.insert(out.end(), bytes, bytes + count * sizeof(T));
}

}  // namespace

void StackRecorder::timestamp(Time time, uint64_t position) {
  if (watched_.empty()) return;
  if (!anchors_.empty() && anchors_.back().position == position) {
    anchors_.back().left = time;
    return;
  }
  // Interpolation needs the two anchors before a mark and the one after it, and no others.
  if (anchors_.size() >= kept_anchors_ + 2) anchors_.erase(anchors_.end() - 2);
  anchors_.push_back({position, time, time});
}

void StackRecorder::mark(Frame of, Frame begins, bool seen) {
  if (std::ranges::count(watched_, of) == 0) return;
  marks_.push_back({position_, begins, seen, counted_});
  keep_nearby_anchors();
}

void StackRecorder::begin_section(Transfer opening, const Target& target) {
  end_section();
  section_ = {.position = position_, .target = target, .opening = opening, .counted = counted_};
  nodes_ = {{}, {stack_record::kCallerNode, target.frame}};
  top_ = children_[pair_key(stack_record::kCallerNode, target.frame)] = stack_record::kBaseNode;
  frames_ = {target.frame};
  top_frame_ = target.frame;
  keep_nearby_anchors();
}

void StackRecorder::end_section() {
  if (nodes_.empty()) return;
  section_.nodes = static_cast<uint32_t>(nodes_.size());
  section_.marks = static_cast<uint32_t>(marks_.size());
  section_.top = top_;
  append(sections_, &section_, 1);
  append(sections_, nodes_.data(), nodes_.size());
  append(sections_, marks_.data(), marks_.size());
  ++section_count_;
  nodes_.clear();
  marks_.clear();
  frames_.clear();
  children_.clear();
  top_frame_ = kNoFrame;
}

void StackRecorder::finish(Transfer closing, uint64_t position, Bytes& out) {
  charge(position);
  end_section();
  const stack_record::Header header{section_count_, static_cast<uint32_t>(anchors_.size()), closing};
  append(out, &header, 1);
  append(out, sections_.data(), sections_.size());
  append(out, anchors_.data(), anchors_.size());
  sections_.clear();
  anchors_.clear();
  section_count_ = 0;
  kept_anchors_ = 1;
  position_ = 0;
}

}  // namespace sightline
