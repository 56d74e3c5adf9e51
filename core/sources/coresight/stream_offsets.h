// Remembers where in the perf.data each byte of one CPU's CoreSight trace lies, so that users can be told the
// file offset of a packet. The hardware interleaves the trace of several CPUs in 16-byte frames, so one CPU's
// stream of bytes is scattered over the file in short runs. An index counts the bytes of the stream from 0.

#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

namespace sightline {

class StreamOffsets {
 public:
  /// Notes that the stream's next `count` bytes lie at `file_offset`.
  void append(uint64_t file_offset, size_t count) {
    if (count == 0) return;
    const bool continues_run = !runs_.empty() && file_offset == at(size_);
    if (!continues_run) runs_.push_back({size_, file_offset});
    size_ += count;
  }

  /// Returns the file offset of the byte at `index`, or zero if nothing has been appended. For a byte that
  /// has been forgotten, it returns the offset of the oldest run that is left.
  uint64_t at(uint64_t index) const {
    if (runs_.empty()) return 0;
    const auto later = std::ranges::upper_bound(runs_, index, {}, &Run::first_index);
    if (later == runs_.begin()) return later->file_offset;
    const Run& run = *std::prev(later);
    return run.file_offset + (index - run.first_index);
  }

  /// Frees the runs that end before `index`.
  void forget_before(uint64_t index) {
    while (runs_.size() > 1 && runs_[1].first_index <= index) runs_.pop_front();
  }

 private:
  /// Bytes that follow each other both in the stream and in the file.
  struct Run {
    uint64_t first_index, file_offset;
  };

  std::deque<Run> runs_;
  /// The number of bytes that have been appended.
  uint64_t size_ = 0;
};

}  // namespace sightline
