#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "core/aggregates/aggregate.h"
#include "core/symbols/images.h"

namespace sightline {

/// Holds samples back and hands them over an instruction at a time. What is added up for a program's
/// instructions is far larger than a CPU's cache, and would be missed by nearly every sample.
template <class Sample>
class SamplesBySite {
 public:
  struct Site {
    ImageId image = 0;
    FunctionId function = 0;
    uint64_t offset = 0;

    AggregateKey key() const { return {image, offset}; }
  };

  void add(const Site& site, const Sample& sample) {
    const Site& known = sites_.row_of(site.key(), [&] { return site; });
    owners_.push_back(static_cast<uint32_t>(&known - sites_.rows().data()));
    samples_.push_back(sample);
  }

  size_t size() const { return samples_.size(); }

  /// Calls `visit(site, samples)` in the order in which the sites came first, and forgets them.
  void drain(auto visit) {
    std::vector<uint32_t> next(sites_.rows().size());
    for (const uint32_t owner : owners_) ++next[owner];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), uint32_t{0});
    std::vector<Sample> sorted(samples_.size());
    for (size_t n = 0; n < samples_.size(); ++n) sorted[next[owners_[n]]++] = samples_[n];
    for (size_t site = 0, from = 0; site < next.size(); from = next[site++])
      visit(sites_.rows()[site], std::span<const Sample>(sorted).subspan(from, next[site] - from));
    *this = {};
  }

 private:
  Aggregate<Site> sites_;
  std::vector<uint32_t> owners_;
  std::vector<Sample> samples_;
};

}  // namespace sightline
