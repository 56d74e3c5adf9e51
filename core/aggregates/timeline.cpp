// Adds up the activity of each lane, one thread on one CPU, in bins of time, for the timeline chart. When a
// time arrives that the fixed number of bins cannot cover, the bins are widened and neighbours are merged.
//
// A bin is 2^`shift_` nanoseconds wide, and its number is its time shifted right by `shift_`. `weights_`
// holds the activity, such as a number of instructions, by lane and bin. The inline `add` sums into
// `pending_weight_` for as long as it hits the same bin, and calls `switch_bin` when it does not.

#include "core/aggregates/timeline.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace sightline {
namespace {

/// Returns the key of a bin in `weights_`. The low bits of the bin's number are enough to identify the bin,
/// because the bins in use span fewer than `kMaxBins` numbers.
uint64_t key_of(uint64_t lane, uint64_t bin) {
  return lane << Timeline::kBinBits | (bin & (Timeline::kMaxBins - 1));
}

}  // namespace

uint32_t Timeline::lane(int32_t cpu, int32_t tid) {
  // Adding 1 keeps an unknown CPU and thread, both -1, from forming the key with all bits set, which FlatMap
  // reserves.
  uint32_t& number = lane_numbers_[pair_key(static_cast<uint32_t>(cpu + 1), static_cast<uint32_t>(tid))];
  if (number == 0) {
    lanes_.push_back({cpu, tid});
    number = static_cast<uint32_t>(lanes_.size());
  }
  return number - 1;
}

void Timeline::add_duration(uint32_t lane, Interval times) {
  // Adding both ends first widens the bins, so that at most `kMaxBins` of them lie in between.
  add(lane, times.from, /*weight=*/0);
  add(lane, times.until - 1, /*weight=*/0);
  const uint64_t width = uint64_t{1} << shift_;
  for (Time time = times.from; time < times.until;) {
    const uint64_t in_bin = std::min(times.until - time, width - time % width);
    add(lane, time, in_bin);
    time += in_bin;
  }
}

void Timeline::switch_bin(uint32_t lane, Time time) {
  flush_pending_weight();
  const Time first = std::min(first_time_, time);
  const Time last = std::max(last_time_, time);
  unsigned shift = shift_;
  while ((last >> shift) - (first >> shift) >= kMaxBins) ++shift;
  if (shift != shift_) widen_bins(shift);
  first_time_ = first;
  last_time_ = last;
  current_lane_ = lane;
  current_bin_ = time >> shift_;
}

void Timeline::flush_pending_weight() {
  if (pending_weight_ == 0) return;
  weights_[key_of(current_lane_, current_bin_)] += pending_weight_;
  pending_weight_ = 0;
}

/// Recovers a bin's full number from the low bits that its key has.
uint64_t Timeline::bin_of(uint64_t key) const {
  const uint64_t first_bin = first_time_ >> shift_;
  return first_bin + ((key - first_bin) & (kMaxBins - 1));
}

void Timeline::widen_bins(unsigned shift) {
  FlatMap<uint64_t> wider;
  weights_.for_each([&](uint64_t key, uint64_t weight) {
    const uint64_t lane = key >> kBinBits;
    const uint64_t wider_bin = bin_of(key) >> (shift - shift_);
    wider[key_of(lane, wider_bin)] += weight;
  });
  weights_ = std::move(wider);
  shift_ = shift;
}

std::vector<TimelineBin> Timeline::bins() {
  flush_pending_weight();
  std::vector<TimelineBin> bins;
  weights_.for_each([&](uint64_t key, uint64_t weight) {
    const Lane& lane = lanes_[static_cast<size_t>(key >> kBinBits)];
    bins.push_back({lane.cpu, lane.tid, bin_of(key) << shift_, static_cast<double>(weight)});
  });
  std::ranges::sort(bins, {}, [](const TimelineBin& bin) { return std::tuple(bin.cpu, bin.tid, bin.time); });
  return bins;
}

}  // namespace sightline
