#pragma once

#include <vector>

#include "core/aggregates/code_rows.h"

namespace sightline {

/// The histograms of each instruction's latencies. They merge like a Tally of SiteBucketRow, but an
/// instruction's buckets lie together, so that the CPU's cache is not missed for each.
class SiteHistograms {
 public:
  static constexpr size_t kParts = 5;
  /// A cell is one bucket of one part.
  static constexpr size_t kCells = 384 * kParts;

  bool enabled = false;

  /// For a piece: one instruction's samples, and then which it was. The cycles are in the order of
  /// SiteBucketRow's counts.
  void add(const std::array<uint32_t, kParts>& cycles);
  void end_site(ImageId image, uint64_t offset);
  ByteView bytes() const {
    return {reinterpret_cast<const uint8_t*>(words_.data()), words_.size() * sizeof(uint64_t)};
  }

  /// For the total. The rows of an instruction follow each other.
  void merge(ByteView bytes);
  std::vector<SiteBucketRow> rows() const;

  static bool approximate() { return false; }
  static double error() { return 0; }

 private:
  struct Total {
    ImageId image = 0;
    uint64_t offset = 0;
    /// Sorted. An entry has a cell in its high bits, and the count below.
    std::vector<uint64_t> entries;

    AggregateKey key() const { return {image, offset}; }
  };

  std::array<uint32_t, kCells> counts_{};
  std::array<uint64_t, kCells / 64> used_{};
  /// For each instruction: its offset, its image and number of entries, and those.
  std::vector<uint64_t> words_;
  Aggregate<Total> totals_;
};

}  // namespace sightline
