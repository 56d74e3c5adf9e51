#include "core/aggregates/timeline.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace sightline {
namespace {

uint64_t key_of(uint64_t lane, uint64_t bin) {
  return lane << Timeline::kBinBits | (bin & (Timeline::kBins - 1));
}

}  // namespace

uint32_t Timeline::lane(int32_t cpu, int32_t tid) {
  uint32_t& number = lane_numbers_[pair_key(static_cast<uint32_t>(cpu + 1), static_cast<uint32_t>(tid))];
  if (number == 0) {
    lanes_.push_back({cpu, tid});
    number = static_cast<uint32_t>(lanes_.size());
  }
  return number - 1;
}

void Timeline::open(uint32_t lane, Time time) {
  close();
  const Time first = std::min(first_, time);
  const Time last = std::max(last_, time);
  unsigned shift = shift_;
  while ((last >> shift) - (first >> shift) >= kBins) ++shift;
  if (shift != shift_) widen(shift);
  first_ = first;
  last_ = last;
  open_lane_ = lane;
  open_bin_ = time >> shift_;
}

void Timeline::close() {
  if (open_weight_ != 0) weights_[key_of(open_lane_, open_bin_)] += std::exchange(open_weight_, 0);
}

uint64_t Timeline::bin_of(uint64_t key) const {
  const uint64_t first_bin = first_ >> shift_;
  return first_bin + ((key - first_bin) & (kBins - 1));
}

void Timeline::widen(unsigned shift) {
  FlatMap<uint64_t> wider;
  weights_.for_each([&](uint64_t key, uint64_t weight) {
    wider[key_of(key >> kBinBits, bin_of(key) >> (shift - shift_))] += weight;
  });
  weights_ = std::move(wider);
  shift_ = shift;
}

std::vector<TimelineBin> Timeline::bins() {
  close();
  std::vector<TimelineBin> bins;
  weights_.for_each([&](uint64_t key, uint64_t weight) {
    const TimelineBin& lane = lanes_[static_cast<size_t>(key >> kBinBits)];
    bins.push_back({lane.cpu, lane.tid, bin_of(key) << shift_, static_cast<double>(weight)});
  });
  std::ranges::sort(bins, {}, [](const TimelineBin& bin) { return std::tuple(bin.cpu, bin.tid, bin.time); });
  return bins;
}

}  // namespace sightline
