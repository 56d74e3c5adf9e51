#pragma once

#include "core/aggregates/code_rows.h"

namespace sightline {

/// Counts samples by instruction. A table that is searched for each sample would take longer than decoding
/// it, so each run of instructions has a plain array, which the caller remembers by its number.
class SiteCounter {
 public:
  static constexpr uint32_t kRunBytes = 128, kInstructionBytes = 4;

  /// Of the run that begins at `offset`. Never zero.
  [[gnu::noinline]] uint32_t number_of(ImageId image, uint64_t offset) {
    Start& start = starts_.row_of({image, offset}, [&] { return Start{image, 0, offset}; });
    if (start.number == 0) {
      runs_.emplace_back();
      start.number = static_cast<uint32_t>(runs_.size());
    }
    return start.number;
  }

  void count(uint32_t number, uint32_t byte) { ++runs_[number - 1][byte / kInstructionBytes]; }

  void move_into(Aggregate<SiteCountRow>& aggregate) {
    for (const Start& start : starts_.rows()) {
      uint64_t offset = start.offset;
      for (uint32_t& count : runs_[start.number - 1]) {
        if (count != 0) aggregate.add({start.image, offset, static_cast<double>(std::exchange(count, 0))});
        offset += kInstructionBytes;
      }
    }
  }

 private:
  struct Start {
    ImageId image;
    uint32_t number;
    uint64_t offset;

    AggregateKey key() const { return {image, offset}; }
  };

  Aggregate<Start> starts_;
  std::vector<std::array<uint32_t, kRunBytes / kInstructionBytes>> runs_;
};

}  // namespace sightline
