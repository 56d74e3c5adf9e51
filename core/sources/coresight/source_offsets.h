#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

namespace sightline {

/// Where in the file each byte of a source lies. Frames scatter them.
class SourceOffsets {
 public:
  void append(uint64_t offset, size_t count) {
    if (count == 0) return;
    if (runs_.empty() || offset != at(size_)) runs_.push_back({size_, offset});
    size_ += count;
  }

  /// `index` counts the source's bytes.
  uint64_t at(uint64_t index) const {
    if (runs_.empty()) return 0;
    const auto after = std::ranges::upper_bound(runs_, index, {}, &Run::index);
    return after == runs_.begin() ? after->offset : after[-1].offset + (index - after[-1].index);
  }

  void forget_before(uint64_t index) {
    while (runs_.size() > 1 && runs_[1].index <= index) runs_.pop_front();
  }

  void clear() {
    runs_.clear();
    size_ = 0;
  }

 private:
  struct Run {
    uint64_t index, offset;
  };

  std::deque<Run> runs_;
  uint64_t size_ = 0;
};

}  // namespace sightline
