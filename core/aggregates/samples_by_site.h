// Buffers the SPE decoder's samples, and hands them back grouped by site, which is one instruction of a
// binary. The sums for all of a program's instructions are far larger than a CPU's cache, so adding samples
// to those sums in the order of their arrival would miss the cache nearly every time.

#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "core/aggregates/aggregate.h"
#include "core/symbols/images.h"

namespace sightline {

template <class Sample>
class SamplesBySite {
 public:
  struct Site {
    /// The mapped binary that has the instruction.
    ImageId image = 0;
    FunctionId function = 0;
    /// The offset of the instruction in the image's file.
    uint64_t offset = 0;

    AggregateKey key() const { return {image, offset}; }
  };

  void add(const Site& site, const Sample& sample) {
    const Site& known = sites_.row_of(site.key(), [&] { return site; });
    site_indices_.push_back(static_cast<uint32_t>(&known - sites_.rows().data()));
    samples_.push_back(sample);
  }

  size_t size() const { return samples_.size(); }

  /// Calls `visit(site, samples)` for each site, in the order of their first samples, and empties the buffer.
  void drain(auto visit) {
    // This is a counting sort. A site's cursor is an index into `sorted`. It starts at the place for the
    // site's first sample, and ends up just after the site's last sample.
    std::vector<uint32_t> cursors(sites_.rows().size());
    for (const uint32_t site : site_indices_) ++cursors[site];
    std::exclusive_scan(cursors.begin(), cursors.end(), cursors.begin(), uint32_t{0});
    std::vector<Sample> sorted(samples_.size());
    for (size_t sample = 0; sample < samples_.size(); ++sample) {
      uint32_t& cursor = cursors[site_indices_[sample]];
      sorted[cursor] = samples_[sample];
      ++cursor;
    }

    size_t start = 0;
    for (size_t site = 0; site < cursors.size(); ++site) {
      const size_t end = cursors[site];
      visit(sites_.rows()[site], std::span<const Sample>(sorted).subspan(start, end - start));
      start = end;
    }
    *this = {};
  }

 private:
  /// A hash table of the distinct sites, whose `rows()` are in the order of insertion.
  Aggregate<Site> sites_;
  /// For each sample, the index of its site in `sites_`.
  std::vector<uint32_t> site_indices_;
  std::vector<Sample> samples_;
};

}  // namespace sightline
