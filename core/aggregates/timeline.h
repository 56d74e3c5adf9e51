// A histogram of activity over time for each thread on each CPU, from which the web page draws its timeline.
// Each worker thread fills a Timeline for its part of the perf.data, and the bins of all workers are then
// added to one more Timeline. For trace without timestamps, a count of instructions takes the place of the
// time. `columns` lists the fields that TypeScript receives.

#pragma once

#include <vector>

#include "core/base/clock.h"
#include "core/base/flat_map.h"

namespace sightline {

struct TimelineBin {
  int32_t cpu = -1;
  int32_t tid = -1;
  /// The time at which the bin starts.
  Time time = 0;
  /// The amount of activity, such as a number of instructions or samples.
  double weight = 0;

  static void columns(auto&& column) {
    column("cpu", &TimelineBin::cpu);
    column("tid", &TimelineBin::tid);
    column("time", &TimelineBin::time);
    column("weight", &TimelineBin::weight);
  }
};

/// The width of the bins is a power of two, and each bin starts at a multiple of the width. The width doubles
/// until `kMaxBins` bins cover all times seen. So the duration need not be known before decoding, and
/// timelines merge exactly, in any order.
class Timeline {
 public:
  static constexpr unsigned kBinBits = 10;
  static constexpr uint64_t kMaxBins = uint64_t{1} << kBinBits;

  /// Bins are at least 2^`min_shift` nanoseconds wide.
  explicit Timeline(unsigned min_shift = 0) : shift_(min_shift) {}

  /// A lane is the series of bins of one thread on one CPU. This returns the index of the lane, for `add`,
  /// and creates the lane if it is new.
  uint32_t lane(int32_t cpu, int32_t tid);

  void add(uint32_t lane, Time time, uint64_t weight) {
    if (lane != current_lane_ || time >> shift_ != current_bin_) switch_bin(lane, time);
    pending_weight_ += weight;
  }

  /// Adds one for each nanosecond of `times`, which must not be empty, to the bin of that nanosecond.
  void add_duration(uint32_t lane, Interval times);

  /// Bins are 2^shift nanoseconds wide.
  unsigned shift() const { return shift_; }
  /// Returns the bins that are not empty, sorted by CPU, thread and time.
  std::vector<TimelineBin> bins();

 private:
  static constexpr uint32_t kNoLane = ~uint32_t{0};

  struct Lane {
    int32_t cpu;
    int32_t tid;
  };

  void switch_bin(uint32_t lane, Time time);
  void flush_pending_weight();
  void widen_bins(unsigned shift);
  uint64_t bin_of(uint64_t key) const;

  std::vector<Lane> lanes_;
  /// For each CPU and thread, the index of its lane plus one.
  FlatMap<uint32_t> lane_numbers_;
  /// The weight of each bin. A bin's number is its time shifted right by `shift_`. The key has the lane and
  /// the low `kBinBits` bits of that number, which are enough to tell the bins between the first and the last
  /// time apart.
  FlatMap<uint64_t> weights_;
  Time first_time_ = kForever;
  Time last_time_ = 0;
  unsigned shift_ = 0;
  /// Consecutive calls of `add` mostly hit the same bin, so their weight is summed here before it enters
  /// `weights_`.
  uint32_t current_lane_ = kNoLane;
  uint64_t current_bin_ = 0;
  uint64_t pending_weight_ = 0;
};

}  // namespace sightline
