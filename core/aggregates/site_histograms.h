// Histograms of the SPE latencies of each site, which is one instruction, identified by its image (a mapped
// binary) and its file offset. A worker thread fills one SiteHistograms object for its piece, the few
// megabytes of samples that it decodes, and another object merges the `bytes()` of all pieces.

#pragma once

#include <vector>

#include "core/aggregates/code_rows.h"

namespace sightline {

/// This gives the same result as an `Aggregate`, our general hash table of sums, with one `SiteBucketRow` for
/// each bucket. But here an instruction's buckets lie together in memory, so that updating them does not cost
/// a cache miss for each bucket.
class SiteHistograms {
 public:
  /// An instruction has a histogram for each kind of latency: total, issue, translation, the total less issue
  /// and translation, and the total less issue.
  static constexpr size_t kLatencyKinds = 5;
  /// The number of buckets that it takes to cover the range of SPE's 16-bit counters.
  static constexpr size_t kBuckets = 384;
  /// A cell is one bucket of one of the histograms. Its number is bucket index * `kLatencyKinds` + kind.
  static constexpr size_t kCells = kBuckets * kLatencyKinds;

  /// Whether the query has asked for the histograms.
  bool enabled = false;

  /// Adds a sample, with its latencies in the order above. The caller adds all samples of one instruction in
  /// a row, and then calls `end_site`.
  void add(const std::array<uint32_t, kLatencyKinds>& cycles);
  /// Stores the samples that were added since the previous `end_site` as those of the given instruction.
  void end_site(ImageId image, uint64_t offset);
  ByteView bytes() const { return bytes_of(words_); }

  /// Adds the `bytes()` of a piece to the total.
  void merge(ByteView bytes);
  /// Returns the total. The rows of one instruction follow each other.
  std::vector<SiteBucketRow> rows() const;

  /// An `Aggregate` reports through these two methods whether it has dropped rows. This class never does.
  static bool approximate() { return false; }
  static double error() { return 0; }

 private:
  struct SiteTotal {
    ImageId image = 0;
    uint64_t offset = 0;
    /// There is an entry for each cell that is not empty, with the cell's number in the high 11 bits and its
    /// count in the low 53. The entries are sorted by cell.
    std::vector<uint64_t> entries;

    AggregateKey key() const { return {image, offset}; }
  };

  /// The counts of the current instruction, and a bit for each cell whose count is not zero.
  std::array<uint32_t, kCells> counts_{};
  std::array<uint64_t, kCells / 64> used_cells_{};
  /// The piece's result. Each instruction has a word with its offset, a word with its image and its number of
  /// entries, and then the entries.
  std::vector<uint64_t> words_;
  /// The sum of all pieces that `merge` was given. The `Aggregate` serves only to find an instruction's row,
  /// so `SiteTotal` needs no `merge` method.
  Aggregate<SiteTotal> totals_;
};

}  // namespace sightline
